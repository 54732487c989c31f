#include "analysis/trace/program_runs.h"

#include "analysis/links/links.h"
#include "analysis/trace/derived.h"
#include "model/walk.h"

static void take_lane(struct program_runs *runs, const struct track *modules)
{
    for (struct event_ref ref = {0, 0}; modules->shown_lanes && ref.index < modules->lanes->count; ref.index++)
        vec_push(&runs->all, (struct program_run){track_label(modules, ref)->name, track_span(modules, ref)});
}

/* On the CPU, one run is spread over the threads of a pool. */
static void join_threads(struct program_runs *runs, const struct host *host, const struct process *process)
{
    const struct track *tracks = &host->tracks.items[process->first_track];
    struct idmap by_id = {0};
    struct walk walk = {.skipped = host->is_no_op};
    struct walk_step step;

    for (uint32_t i = 0; i < process->track_count; i++)
        if (tracks[i].runs_ops)
            walk_add(&walk, &tracks[i], ALL_TIME);
    while (walk_next(&walk, &step)) {
        uint64_t run = (uint64_t)track_column(step.track, step.ref, COLUMN_PROGRAM_RUN);

        if (!run)
            continue;

        uint32_t index = idmap_get(&by_id, run);

        if (index == NONE) {
            idmap_put(&by_id, run, index = (uint32_t)runs->all.count);
            vec_push(&runs->all, (struct program_run){host->ops.items[walk_label(&step)->op].program, NO_TIME});
        }

        struct range *span = &runs->all.items[index].span;

        step.span.until_ps += op_overrun_ps(host, step.track, step.ref);
        *span = range_union(*span, step.span);
    }
    idmap_free(&by_id);
}

struct program_runs program_runs_on(const struct host *host, const struct process *process)
{
    struct program_runs runs = {0};

    if (!is_device(process))
        join_threads(&runs, host, process);
    for (uint32_t i = process->first_track; is_device(process) && i < process->first_track + process->track_count;
         i++) {
        const struct track *track = &host->tracks.items[i];

        if (track->role == TRACK_MODULES || track->leads_ops) {
            take_lane(&runs, track->leads_ops ? track_get(host, (struct track_id){i, DERIVED_MODULES}) : track);
            break;
        }
    }
    return runs;
}
