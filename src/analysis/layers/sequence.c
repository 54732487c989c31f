#include "analysis/layers/sequence.h"

#include <ctype.h>
#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/links/links.h"
#include "analysis/ops/op_path.h"
#include "analysis/trace/steps.h"
#include "model/span_index.h"
#include "model/walk.h"
#include "names/classes.h"
#include "names/scopes.h"

/* "fusion" of "fusion.12" and of "fusion_3". */
static uint64_t hash_of_letters(const char *name)
{
    uint64_t hash = 0;

    for (; *name; name++)
        if (isalpha((unsigned char)*name))
            hash = hash_mix(hash, (unsigned char)*name);
    return hash;
}

/* A layout also says which memory holds the result, and that differs from layer to layer. */
static uint64_t hash_without_layouts(const char *shape)
{
    uint64_t hash = 0;

    for (int open = 0; *shape; shape++) {
        open += (*shape == '{') - (*shape == '}');
        if (!open)
            hash = hash_mix(hash, (unsigned char)*shape);
    }
    return hash;
}

static bool is_backward(const struct op *op)
{
    return marked_pass(op) >= PASS_BACKWARD;
}

static uint32_t work_of(const char *name, const struct op *op, bool is_kernel)
{
    bool is_numbered = !is_kernel || *op->program;
    uint64_t hash = is_numbered ? hash_of_letters(name) : hash_text(name);

    if (is_numbered && !op_is_operator(op))
        hash = hash_mix(hash, hash_without_layouts(op->shape));
    return (uint32_t)hash_mix(hash, is_backward(op));
}

struct likeness likeness_of(const char *name, const struct op *op, bool is_kernel)
{
    return (struct likeness){work_of(name, op, is_kernel), is_kernel ? class_of_kernel(name, op) : op->op_class};
}

/* Many ops run the same kernel. Names are interned, so their addresses will do. */
static struct likeness likeness_of_kernel(struct idmap *class_by_name, const char *name, const struct op *op)
{
    if (idmap_get(class_by_name, (uintptr_t)name) == NONE)
        idmap_put(class_by_name, (uintptr_t)name, class_of_name(name));
    return (struct likeness){work_of(name, op, true), class_within(idmap_get(class_by_name, (uintptr_t)name), op)};
}

/* By label. Those that are no work of the model have no op. */
static const void *describe_labels(const void *owner, uint64_t of_kernels, struct arena *arena)
{
    const struct host *host = owner;
    const struct op *ops = host_ops(host);
    struct deed *deeds = arena_new(arena, struct deed, host->labels.count + 1);
    struct model_terms terms = {0};
    struct intern names = {0};
    struct idmap class_by_name = {0};
    VEC(const char *) kept = {0};

    for (size_t i = 0; i < host->ops.count; i++)
        model_terms_learn(&terms, &ops[i]);
    for (size_t i = 0; i < host->labels.count; i++) {
        const struct label *label = &host->labels.items[i];
        const struct op *op = label->op != NONE ? &ops[label->op] : NULL;
        struct slice layer;

        if (!op || op->role == ROLE_CONTAINER || op->role == ROLE_PIPELINE || (label->flags & LABEL_OPEN_ENDED))
            continue;
        deeds[i] = (struct deed){of_kernels ? likeness_of_kernel(&class_by_name, label->name, op)
                                            : likeness_of(label->name, op, false),
                                 is_backward(op), label->name, op, NULL};
        if (!op_layer(&terms, op, &layer) || !isalpha((unsigned char)*layer.start))
            continue;

        uint32_t index = intern_add(&names, layer.start, layer.length);

        if (index == kept.count)
            vec_push(&kept, arena_text(arena, layer.start, layer.length));
        deeds[i].layer = kept.items ? kept.items[index] : NULL;
    }
    arena_adopt(arena, kept.items);
    idmap_free(&class_by_name);
    intern_free(&names);
    model_terms_free(&terms);
    return deeds;
}

static int by_start(const void *left, const void *right)
{
    const struct item *a = left, *b = right;

    return a->span.from_ps != b->span.from_ps ? COMPARE(a->span.from_ps, b->span.from_ps) : COMPARE(a->turn, b->turn);
}

static int by_launch(const void *left, const void *right)
{
    const struct item *a = left, *b = right;

    return a->launch_ps != b->launch_ps ? COMPARE(a->launch_ps, b->launch_ps) : by_start(a, b);
}

/* An op stands for those inside it, but a stream's kernels only overlap. Where there are several streams, their order
 * in time changes from layer to layer, and that of the launches does not. */
static void read_track(struct sequence *sequence, const struct host *host, const struct track *track,
                       struct range within, bool by_launches)
{
    const struct deed *deeds = memo_get(host->results, describe_labels, host, sequence->of_kernels);
    struct walk walk = {.skipped = host->is_no_op};
    struct walk_step step;
    int64_t lead_ps = 0;

    for (walk_add(&walk, track, within); sequence->count <= LONGEST_SEQUENCE && walk_next(&walk, &step);) {
        if (!deeds[step.label].op || step.span.from_ps < within.from_ps || step.span.from_ps >= within.until_ps)
            continue;

        const struct link_end *launch = by_launches ? launch_of(host, track, step.ref) : NULL;

        /* One whose launch is not in the capture keeps its place in its stream. */
        if (launch)
            lead_ps = step.span.from_ps - track_start(&host->tracks.items[launch->track], launch->ref);
        vec_push(sequence, (struct item){&deeds[step.label], track, step.span,
                                         range_length(lane_device_span(step.lane, step.ref.index)),
                                         step.span.from_ps - lead_ps, (uint32_t)sequence->count});
        if (track->role != TRACK_STREAM)
            walk_skip_inside(&walk, step.span);
    }
    walk_stop(&walk);
}

struct op_tracks {
    struct span_index when;
    size_t count;
};

/* A track with fewer events than there are steps is listed event by event, so that a step need not ask every track. */
static const void *index_op_tracks(const void *owner, uint64_t process_index, struct arena *arena)
{
    const struct host *host = owner;
    const struct process *process = &host->processes.items[process_index];
    struct op_tracks *tracks = arena_new(arena, struct op_tracks, 1);

    for (uint32_t i = process->first_track; i < process->first_track + process->track_count; i++) {
        const struct track *track = &host->tracks.items[i];
        struct walk walk = {0};
        struct walk_step step;

        if (!track->runs_ops)
            continue;
        tracks->count++;
        if (track->event_count >= host_steps(host)->all.count)
            vec_push(&tracks->when.all, (struct indexed_span){track->span, .id = i});
        else
            walk_add(&walk, track, ALL_TIME);
        while (walk_next(&walk, &step))
            vec_push(&tracks->when.all, (struct indexed_span){step.span, .id = i});
    }
    span_index_finish(&tracks->when, arena);
    return tracks;
}

bool sequence_read(struct sequence *sequence, const struct host *host, const struct process *process,
                   struct range within)
{
    const struct op_tracks *tracks =
        memo_get(host->results, index_op_tracks, host, (uint64_t)(process - host->processes.items));
    struct span_ids busy = span_index_touching(&tracks->when, &within, 1);

    sequence->count = 0;
    sequence->of_kernels = process->kind == PROCESS_GPU;
    sequence->of_threads = !is_device(process);
    for (size_t i = 0; i < busy.all.count; i++)
        read_track(sequence, host, &host->tracks.items[busy.all.items[i]], within, tracks->count > 1);
    free(busy.all.items);
    if (sequence->count > LONGEST_SEQUENCE)
        return false;
    if (tracks->count > 1)
        vec_sort(sequence, by_launch);
    return true;
}
