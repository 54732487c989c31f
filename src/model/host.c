#include "model/host.h"

#include <stdlib.h>

#include "base/text.h"
#include "names/ops.h"

enum { SAMPLED_EVENTS = 4096 };

struct process process_blank(const char *name, enum process_kind kind)
{
    const char *colon = strchr(name, ':');

    return (struct process){.name = name,
                            .short_name = colon && name[0] == '/' ? colon + 1 : name,
                            .chip = "",
                            .kind = kind,
                            .position = POSITION_UNKNOWN,
                            .peaks = {.flops = NAN, .hbm = NAN, .on_chip = {{NAN, NAN}, {NAN, NAN}, {NAN, NAN}}}};
}

struct host *host_new(const char *path)
{
    struct host *host = xcalloc(1, sizeof *host);

    host->name = host->path = host_text(host, path);
    host->epoch_ns = UNKNOWN;
    host->span = NO_TIME;
    host->has = HAS_EVENTS | HAS_CLOCK | HAS_TIMES;
    host->hints = (struct hints){"", ""};
    host->source.fd = -1;
    host->results = memo_new();
    return host;
}

const char *host_text(struct host *host, const char *text)
{
    return intern_text(&host->strings, text, strlen(text));
}

void host_diagnose(struct host *host, enum severity severity, const char *code, int64_t count, const char *message)
{
    if (!count)
        return;
    message = host_text(host, message);
    for (size_t i = 0; i < host->diagnostics.count; i++) {
        if (host->diagnostics.items[i].message == message) {
            host->diagnostics.items[i].count += count;
            return;
        }
    }
    vec_push(&host->diagnostics, (struct diagnostic){severity, code, message, count});
}

void host_note_fact(struct host *host, const char *name, const char *value)
{
    if (*value)
        vec_push(&host->facts, (struct fact){host_text(host, name), host_text(host, value)});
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

static int by_allocator_then_time(const void *left, const void *right)
{
    const struct snapshot *a = left, *b = right;

    if (a->allocator != b->allocator)
        return strverscmp(a->allocator, b->allocator);
    return a->at_ps != b->at_ps ? COMPARE(a->at_ps, b->at_ps) : COMPARE(a->order, b->order);
}

void snapshots_sort(struct snapshots *snapshots)
{
    bool is_sorted = true;

    for (uint32_t i = 0; i < snapshots->count; i++) {
        snapshots->items[i].order = i;
        is_sorted &= !i || by_allocator_then_time(&snapshots->items[i - 1], &snapshots->items[i]) < 0;
    }
    if (!is_sorted)
        vec_sort(snapshots, by_allocator_then_time);
}

static const void *read_snapshots(const void *owner, uint64_t only_peaks, struct arena *arena)
{
    const struct host *host = owner;
    struct snapshots *all = arena_new(arena, struct snapshots, 1);

    if (source_is_intact(&host->source))
        host->read_snapshots(host, only_peaks, all, arena);
    snapshots_sort(all);
    arena_adopt(arena, all->items);
    return all;
}

const struct snapshots *host_snapshots(const struct host *host)
{
    return host->read_snapshots ? memo_get(host->results, read_snapshots, host, false) : &host->snapshots;
}

const struct snapshots *host_peak_snapshots(const struct host *host)
{
    return host->read_snapshots ? memo_get(host->results, read_snapshots, host, true) : &host->snapshots;
}

void host_finish(struct host *host)
{
    snapshots_sort(&host->snapshots);
    for (size_t i = 0; i < host->ops.count; i++)
        op_classify(&host->ops.items[i], &host->arena);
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
    }
    for (size_t i = 0; host->needs == NEEDS_ALL && i < host->processes.count; i++)
        choose_leading_track(host, &host->processes.items[i]);
}

void host_free(struct host *host)
{
    if (!host)
        return;
    memo_free(host->results);
    source_close(&host->source);
    free(host->processes.items);
    free(host->tracks.items);
    free(host->labels.items);
    free(host->ops.items);
    free(host->programs.items);
    free(host->diagnostics.items);
    free(host->snapshots.items);
    free(host->metrics.items);
    free(host->facts.items);
    free(host->stored.steps.items);
    free(host->stored.kernels.items);
    free(host->stored.functions.items);
    free(host->stored.iterators.items);
    free(host->stored.collectives.items);
    free(host->stored.heaps.items);
    free(host->stored.peak_blocks.items);
    free(host->stored.nodes.items);
    intern_free(&host->strings);
    arena_free(&host->arena);
    free(host);
}

int64_t host_event_count(const struct host *host)
{
    int64_t count = host->stored.event_count;

    for (size_t i = 0; i < host->tracks.count; i++)
        count += (int64_t)host->tracks.items[i].event_count;
    return count;
}

const struct program *host_find_program(const struct host *host, uint64_t id)
{
    for (size_t i = 0; i < host->programs.count; i++)
        if (host->programs.items[i].id == id)
            return &host->programs.items[i];
    return NULL;
}

bool host_event_arguments(const struct host *host, const struct track *track, struct event_ref ref,
                          struct arguments *out)
{
    *out = (struct arguments){0};
    return !track_has_arguments(track, ref) ||
           (source_is_intact(&host->source) && host->read_arguments(host, track, ref, out));
}

void arguments_free(struct arguments *arguments)
{
    free(arguments->list.items);
    arena_free(&arguments->arena);
}

bool run_check_files(const struct run *run, struct error *err)
{
    for (size_t i = 0; i < run->hosts.count; i++)
        if (run->hosts.items[i]->source.was_missed)
            return error_set(err, ERROR_IO, "%s was cut or overwritten while it was open",
                             base_name(run->hosts.items[i]->path));
    return !run->baseline || run_check_files(run->baseline, err);
}

void run_free(struct run *run)
{
    if (!run)
        return;
    for (size_t i = 0; i < run->hosts.count; i++)
        host_free(run->hosts.items[i]);
    run_free(run->baseline);
    free(run->files.items);
    free(run->hosts.items);
    free(run->diagnostics.items);
    arena_free(&run->arena);
    free(run);
}
