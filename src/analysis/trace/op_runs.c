#include "analysis/trace/op_runs.h"

#include <stdlib.h>

/* The number of kinds if it is none of them. */
static size_t kind_of(const struct stretch *stretch, const struct walk_step *kernel)
{
    size_t kind = 0;

    while (kind < stretch->kinds && stretch->kernels[kind].name != walk_label(kernel)->name)
        kind++;
    return kind;
}

bool stretch_take(struct stretch *stretch, const struct walk_step *kernel)
{
    const struct tag *found = track_find_tag(kernel->track, kernel->ref, TAG_SCOPE_RANGE);
    struct tag tag = found ? *found : (struct tag){0};
    size_t kind = kind_of(stretch, kernel);

    if (!stretch->kinds) {
        stretch->op = walk_label(kernel)->op;
        stretch->scope_range = tag;
    } else if (walk_label(kernel)->op != stretch->op || tag.value != stretch->scope_range.value) {
        return false;
    }
    if (kind == MOST_KERNELS_TOLD_APART)
        return true;
    if (kind == stretch->kinds) {
        stretch->kernels[stretch->kinds].name = walk_label(kernel)->name;
        stretch->kernels[stretch->kinds++].count = 0;
    }
    stretch->kernels[kind].count++;
    return true;
}

int64_t stretch_runs(const struct stretch *stretch)
{
    int64_t runs = stretch->scope_range.type ? 1 : INT64_MAX;

    for (size_t i = 0; i < stretch->kinds; i++)
        runs = MIN(runs, stretch->kernels[i].count);
    return runs;
}

void op_runs_open(struct op_runs *runs, const struct host *host, const struct track *track, struct range within,
                  const bool *skipped)
{
    *runs = (struct op_runs){.skipped = skipped ? skipped : host->is_no_op};
    /* On a stream, even an op that is left out ends a stretch. */
    runs->walk.skipped = track->role == TRACK_STREAM ? host->is_no_op : runs->skipped;
    walk_add(&runs->walk, track, within);
}

/* False if no event is left. */
static bool read_stretch(struct op_runs *runs)
{
    struct walk_step step;

    runs->kernels.count = runs->given = runs->stretch.kinds = 0;
    while (runs->walk.heap.count) {
        const struct walk_step *next = runs->walk.heap.items;
        bool is_open_ended = walk_label(next)->flags & LABEL_OPEN_ENDED;
        bool is_taken = !is_open_ended && !runs->skipped[next->label] && stretch_take(&runs->stretch, next);

        if (!is_taken && !is_open_ended && runs->kernels.count)
            break;
        walk_next(&runs->walk, &step);
        if (is_taken)
            vec_push(&runs->kernels, step);
        if (is_taken && step.track->role != TRACK_STREAM)
            break;
    }
    runs->run = 0;
    runs->run_count = stretch_runs(&runs->stretch);
    memset(runs->seen, 0, runs->stretch.kinds * sizeof *runs->seen);
    return runs->kernels.count;
}

/* A run ends before the kernel that would exceed its kind's even share. The last takes all that is left over. */
static bool goes_on(struct op_runs *runs, const struct walk_step *kernel)
{
    size_t kind = kind_of(&runs->stretch, kernel);

    if (runs->run == runs->run_count || kind == runs->stretch.kinds)
        return true;
    if (runs->seen[kind] >= runs->run * (runs->stretch.kernels[kind].count / runs->run_count))
        return false;
    runs->seen[kind]++;
    return true;
}

bool op_runs_next(struct op_runs *runs, struct op_run *run)
{
    if (runs->given == runs->kernels.count && !read_stretch(runs))
        return false;

    const struct walk_step *kernels = runs->kernels.items;
    const struct tag *scope_range = &runs->stretch.scope_range;

    *run = (struct op_run){runs->stretch.op, kernels[runs->given].ref, NO_TIME, 0,
                           scope_range->type ? (int64_t)scope_range->value : UNKNOWN};
    for (runs->run++; runs->given < runs->kernels.count && goes_on(runs, &kernels[runs->given]); runs->given++) {
        const struct walk_step *kernel = &kernels[runs->given];

        run->span = range_union(run->span, kernel->span);
        run->busy_ps = add_capped(run->busy_ps, range_length(lane_device_span(kernel->lane, kernel->ref.index)));
    }
    return true;
}

void op_runs_close(struct op_runs *runs)
{
    walk_stop(&runs->walk);
    free(runs->kernels.items);
}
