#include "load/common/host_builder.h"

#include <assert.h>
#include <stdlib.h>

#include "base/filter.h"
#include "base/limits.h"
#include "base/text.h"
#include "load/common/kernel_classes.h"
#include "names/ops.h"
#include "names/serving.h"
#include "names/sources.h"

enum { SAMPLED_EVENTS = 4096 };

uint32_t host_add_process(struct host *host, struct process process)
{
    assert(!host->is_finished);
    process.name = host_text(host, process.name);
    process.short_name = host_text(host, process.short_name);
    vec_push(&host->processes, process);
    return (uint32_t)host->processes.count - 1;
}

void host_add_track(struct host *host, struct track track)
{
    assert(!host->is_finished && track.process < host->processes.count);
    track.name = host_text(host, track.name);
    vec_push(&host->tracks, track);
}

uint32_t host_add_label(struct host *host, struct label label)
{
    assert(!host->is_finished && (label.op == NONE || label.op < host->ops.count));
    label.name = host_text(host, label.name);
    vec_push(&host->labels, label);
    return (uint32_t)host->labels.count - 1;
}

uint32_t host_add_interned_op(struct host *host, const struct op *op)
{
    assert(!host->is_finished);
    vec_push(&host->ops, *op);
    return (uint32_t)host->ops.count - 1;
}

uint32_t host_add_op(struct host *host, struct op op)
{
    const char **texts[] = {&op.program, &op.name,  &op.category,   &op.provenance,  &op.source,
                            &op.stack,   &op.shape, &op.expression, &op.duplicate_of};

    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = host_text(host, *texts[i]);
    return host_add_interned_op(host, &op);
}

void host_add_program(struct host *host, struct program program)
{
    assert(!host->is_finished);
    program.name = host_text(host, program.name);
    vec_push(&host->programs, program);
}

void host_add_snapshot(struct host *host, struct snapshot snapshot)
{
    assert(!host->is_finished);
    snapshot.allocator = host_text(host, snapshot.allocator);
    vec_push(&host->snapshots, snapshot);
}

bool host_check_limits(const struct host *host, struct error *err)
{
    for (size_t i = 0; i < host->tracks.count; i++)
        if (!limit_check(LIMIT_ROWS, host->tracks.items[i].shown_lanes, err))
            return false;
    return limit_check(LIMIT_TRACKS, MAX(host->tracks.count, host->processes.count), err) &&
           limit_check(LIMIT_NAMES, host->labels.count, err);
}

static bool has_op_event(const struct track *track, const bool *is_no_op)
{
    for (const struct lane *lane = track->lanes; lane < track->lanes + track->shown_lanes; lane++)
        if (packed_next_kept(lane->columns[COLUMN_LABEL], 0, lane->count, is_no_op) < lane->count)
            return true;
    return false;
}

/* In a long lane, from a sample. It is uneven, since lanes are periodic. */
static size_t count_op_events(const struct track *track)
{
    size_t count = 0;

    for (const struct lane *lane = track->lanes; lane < track->lanes + track->shown_lanes; lane++) {
        for (uint32_t i = 0, stride = lane->count / SAMPLED_EVENTS | 1; i < lane->count; i += stride) {
            uint32_t sampled = i + (uint32_t)(hash_mix(1, i) % MIN(stride, lane->count - i));

            count += track->labels[lane_label(lane, sampled)].op != NONE ? stride : 0;
        }
    }
    return count;
}

/* Ops run on the TPUs if they have any, else on the GPUs, else on the host's threads. */
static void choose_op_tracks(struct host *host)
{
    static const struct {
        enum process_kind kind;
        enum track_role role;
    } places[] = {{PROCESS_TPU, TRACK_OPS}, {PROCESS_GPU, TRACK_STREAM}, {PROCESS_HOST, TRACK_THREAD}};
    bool found = false, *is_no_op = arena_new(&host->arena, bool, host->labels.count);

    for (size_t i = 0; i < host->labels.count; i++)
        is_no_op[i] = host->labels.items[i].op == NONE;
    host->is_no_op = is_no_op;
    for (size_t place = 0; place < COUNT(places) && !found; place++) {
        for (size_t i = 0; i < host->tracks.count; i++) {
            struct track *track = &host->tracks.items[i];
            struct process *process = &host->processes.items[track->process];

            if (process->kind == places[place].kind && track->role == places[place].role && !track->repeats &&
                (track->aggregate_count || has_op_event(track, is_no_op)))
                found = process->runs_ops = track->runs_ops = true;
        }
    }
}

/* A device's first op track leads. On a host the fullest does: the main thread comes first, but runs few ops. */
static void choose_leading_track(struct host *host, const struct process *process)
{
    struct track *leader = NULL;
    size_t most = 0;

    for (uint32_t i = 0; i < process->track_count; i++) {
        struct track *track = &host->tracks.items[process->first_track + i];
        size_t count = track->runs_ops && !is_device(process) ? count_op_events(track) : 0;

        if (track->runs_ops && (!leader || count > most)) {
            leader = track;
            most = count;
        }
    }
    if (leader)
        leader->leads_ops = true;
}

/* Among streams and threads: the one that drives the steps, the main one, those with ops, then the fullest. */
static int interest(const struct track *track)
{
    bool is_main = starts_with(track->name, "python") || starts_with(track->name, "main");

    return 8 * track_has_tag(track, TAG_ROOT) + 4 * is_main +
           2 * (strstr(track->name, "Compute") && track->role == TRACK_STREAM) + track->runs_ops;
}

static int by_place(const void *left, const void *right)
{
    const struct track *a = left, *b = right;

    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    if (a->role != b->role)
        return COMPARE(a->role, b->role);
    if (a->role == TRACK_STREAM || a->role == TRACK_THREAD) {
        if (interest(a) != interest(b))
            return COMPARE(interest(b), interest(a));
        if (a->event_count != b->event_count)
            return COMPARE(b->event_count, a->event_count);
    }
    return a->file_offset != b->file_offset ? COMPARE(a->file_offset, b->file_offset) : strcmp(a->name, b->name);
}

static int by_kind_then_name(const void *left, const void *right)
{
    const struct process *a = left, *b = right;

    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return equals(a->name, b->name) ? COMPARE(a->first_track, b->first_track) : strverscmp(a->name, b->name);
}

static void sort_processes(struct host *host)
{
    uint32_t *new_index = xcalloc(host->processes.count, sizeof *new_index);

    /* first_track is not in use yet, and remembers where each came from. */
    for (uint32_t i = 0; i < host->processes.count; i++)
        host->processes.items[i].first_track = i;
    vec_sort(&host->processes, by_kind_then_name);
    for (uint32_t i = 0; i < host->processes.count; i++) {
        new_index[host->processes.items[i].first_track] = i;
        host->processes.items[i].first_track = 0;
    }
    for (size_t i = 0; i < host->tracks.count; i++)
        host->tracks.items[i].process = new_index[host->tracks.items[i].process];
    free(new_index);
}

/* The user's pattern, or else a server's annotations, mark steps in place of what the file calls so. */
static void flag_named_markers(struct host *host)
{
    struct filter pattern = {0};
    struct error checked_at_the_start;
    struct serving_step served;

    filter_compile(&pattern, host->hints.step, &checked_at_the_start);
    for (struct label *label = host->labels.items; label && label < host->labels.items + host->labels.count; label++)
        if (!label->launch && (filter_is_set(&pattern) ? filter_matches(&pattern, label->name)
                                                       : serving_step_parse(label->name, &served)))
            label->flags |= LABEL_STEP_MARKER | LABEL_NAMED_MARKER;
    filter_free(&pattern);
}

void host_finish(struct host *host)
{
    assert(!host->is_finished);
    host->is_finished = true;
    snapshots_sort(&host->snapshots);
    for (struct op *op = host->ops.items; op && op < host->ops.items + host->ops.count; op++) {
        op->source = user_source(op->source, op->stack, &host->arena);
        op_classify(op, &host->arena);
    }
    class_ops_by_kernels(host);
    flag_named_markers(host);
    for (size_t i = 0; i < host->tracks.count; i++) {
        host->tracks.items[i].labels = host->labels.items;
        host->tracks.items[i].label_count = host->labels.count;
        host->span = range_union(host->span, host->tracks.items[i].span);
    }
    for (size_t i = 0; i < host->labels.count; i++) {
        const struct label *label = &host->labels.items[i];

        host->has_eager_ops |= label->flags & LABEL_EAGER;
        host->has_collectives |= label->op != NONE && work_part(label, &host->ops.items[label->op]) == STEP_COLLECTIVE;
    }
    choose_op_tracks(host);
    sort_processes(host);
    vec_sort(&host->tracks, by_place);
    for (uint32_t i = 0; i < host->tracks.count; i++) {
        struct process *process = &host->processes.items[host->tracks.items[i].process];

        if (!process->track_count++)
            process->first_track = i;
        assert(process->first_track + process->track_count == i + 1);
        process->stores_modules |= host->tracks.items[i].role == TRACK_MODULES;
        process->stores_derived |= host->tracks.items[i].role == TRACK_OTHER && host->tracks.items[i].repeats;
    }
    for (size_t i = 0; host->needs == NEEDS_ALL && i < host->processes.count; i++)
        choose_leading_track(host, &host->processes.items[i]);
}
