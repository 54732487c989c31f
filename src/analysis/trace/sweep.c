#include "analysis/trace/sweep.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/links/cohorts.h"
#include "analysis/links/links.h"
#include "analysis/trace/feeders.h"
#include "model/track_time.h"
#include "model/walk.h"
#include "names/calls.h"
#include "names/ops.h"

enum host_work { WORK_UNASKED, WORK_NEVER, WORK_IN_A_STEP, WORK_ALWAYS };

struct sweeper {
    const struct host *host;
    const struct process *process;
    const struct track *modules; /* of a TPU core; or NULL */
    const uint8_t *label_parts;
    uint8_t *host_work; /* by label */
    struct device_time *time;
    bool minds_gaps;
    int64_t busy_until_ps;
    int64_t program_run;
};

static const void *find_work_parts(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    const struct op *ops = host_ops(host);
    uint8_t *parts = arena_new(arena, uint8_t, host->labels.count);

    for (size_t i = 0; i < host->labels.count; i++) {
        const struct label *label = &host->labels.items[i];

        parts[i] = (uint8_t)work_part(label, label->op != NONE ? &ops[label->op] : NULL);
    }
    return parts;
}

const uint8_t *work_parts_by_label(const struct host *host)
{
    return memo_get(host->results, find_work_parts, host, 0);
}

/* A gap before work that was already launched is the device's own, whatever the host is doing meanwhile. */
static bool was_queued(struct sweeper *sweeper, const struct walk_step *step, int64_t run)
{
    if (run)
        return run == sweeper->program_run;

    const struct link_end *launch = launch_of(sweeper->host, step->track, step->ref);

    return launch &&
           track_span(&sweeper->host->tracks.items[launch->track], launch->ref).until_ps <= sweeper->busy_until_ps;
}

static void note_gap(struct sweeper *sweeper, const struct walk_step *step)
{
    int64_t run = track_column(step->track, step->ref, COLUMN_PROGRAM_RUN);

    if (step->span.from_ps > sweeper->busy_until_ps && !was_queued(sweeper, step, run))
        spans_add(&sweeper->time->waits, (struct range){sweeper->busy_until_ps, step->span.from_ps});
    sweeper->busy_until_ps = MAX(sweeper->busy_until_ps, step->span.until_ps);
    sweeper->program_run = run;
}

/* On a host, the input pipeline's ops are what a step waits for, not its work. */
static enum host_work host_work_of(const struct host *host, const struct label *label)
{
    const struct op *op = label->op != NONE ? &host_ops(host)[label->op] : NULL;

    if (!op || op->role == ROLE_CONTAINER || op->role == ROLE_PIPELINE || (label->flags & LABEL_INPUT))
        return WORK_NEVER;
    return *op->program || !host->has_step_ids ? WORK_ALWAYS : WORK_IN_A_STEP;
}

static bool is_host_work(struct sweeper *sweeper, const struct walk_step *step)
{
    uint8_t *work = &sweeper->host_work[step->label];

    if (*work == WORK_UNASKED)
        *work = (uint8_t)host_work_of(sweeper->host, walk_label(step));
    if (*work != WORK_IN_A_STEP)
        return *work == WORK_ALWAYS;

    struct cohort_cursor cohorts = cohort_cursor(sweeper->host, step->track);

    return cohort_of(&cohorts, step->ref, step->span) != NONE;
}

static void sweep_streams_or_threads(struct sweeper *sweeper, struct walk *walk)
{
    struct device_time *time = sweeper->time;
    struct feeders feeders = {0};
    struct walk_step step;

    if (!is_device(sweeper->process))
        feeders_find(&feeders, sweeper->host);
    while (walk_next(walk, &step)) {
        uint32_t label = step.label;

        if (step.track->role == TRACK_THREAD) {
            if (!is_host_work(sweeper, &step))
                continue;
            step.span.until_ps += op_overrun_ps(sweeper->host, step.track, step.ref);
            spans_add(&time->host_busy, step.span);
        }
        if (!feeders_take(&feeders, step.track->labels[label].op, step.span, &time->parts[STEP_COMPUTE]))
            spans_add(&time->parts[sweeper->label_parts[label]], step.span);
        if (step.track->labels[label].copy == DIRECTION_TO_DEVICE)
            spans_add(&time->to_device, step.span);
        time->span = range_union(time->span, step.span);
        if (sweeper->minds_gaps)
            note_gap(sweeper, &step);
    }
    feeders_finish(&feeders, &time->parts[STEP_COMPUTE]);
}

/* One op runs at a time, so none hides another and compute need not be listed. Inside a program, no gap is a wait. */
static void sweep_core(struct sweeper *sweeper, const struct track *ops)
{
    const struct lane *modules = sweeper->modules ? sweeper->modules->lanes : NULL;
    struct device_time *time = sweeper->time;
    uint32_t module = 0;

    for (uint32_t lane = 0; lane < ops->shown_lanes; lane++)
        for (uint32_t i = 0; i < ops->lanes[lane].count; i++)
            if (sweeper->label_parts[lane_label(&ops->lanes[lane], i)] != STEP_COMPUTE)
                spans_add(&time->parts[sweeper->label_parts[lane_label(&ops->lanes[lane], i)]],
                          lane_span(&ops->lanes[lane], i));
    for (uint32_t i = 0; ops->shown_lanes && i < ops->lanes->count;
         i = MAX(i + 1, lane_first_touching(ops->lanes, sweeper->busy_until_ps))) {
        struct range span = lane_span(ops->lanes, i);

        while (modules && module < modules->count && lane_span(modules, module).until_ps <= span.from_ps)
            module++;
        if (modules && module < modules->count && lane_start(modules, module) <= span.from_ps)
            span = range_union(span, lane_span(modules, module));
        spans_add(&time->waits, (struct range){sweeper->busy_until_ps, span.from_ps});
        sweeper->busy_until_ps = MAX(sweeper->busy_until_ps, span.until_ps);
    }
    time->span = range_union(time->span, ops->span);
}

static void sweep(struct sweeper *sweeper)
{
    const struct track *tracks = &sweeper->host->tracks.items[sweeper->process->first_track];
    struct walk walk = {0};

    for (const struct track *track = tracks; track < tracks + sweeper->process->track_count; track++) {
        if (track->role == TRACK_MODULES && track->shown_lanes)
            sweeper->modules = track;
        else if (track->runs_ops && track->role == TRACK_OPS)
            sweep_core(sweeper, track);
        else if (track->runs_ops && !is_pipeline_thread(track))
            walk_add(&walk, track, ALL_TIME);
    }
    sweep_streams_or_threads(sweeper, &walk);
    spans_add(&sweeper->time->waits, (struct range){sweeper->busy_until_ps, ALL_TIME.until_ps});
    spans_settle(&sweeper->time->waits);
}

static void keep_exposed(struct device_time *time)
{
    for (size_t later = 0; later <= STEP_INPUT; later++) {
        spans_settle(&time->parts[later]);
        for (size_t earlier = 0; earlier < later; earlier++)
            spans_subtract(&time->parts[later], &time->parts[earlier]);
        if (later != STEP_COMPUTE)
            spans_unite(&time->stalls, &time->parts[later]);
    }

    struct spans exposed = spans_common(&time->to_device, &time->parts[STEP_TRANSFER]);

    free(time->to_device.items);
    time->to_device = exposed;
    free(time->parts[STEP_COMPUTE].items);
    time->parts[STEP_COMPUTE] = (struct spans){0};
}

struct device_time sweep_device(const struct host *host, const struct process *process, bool minds_gaps)
{
    struct device_time time = {.span = NO_TIME};
    struct sweeper sweeper = {.host = host,
                              .process = process,
                              .label_parts = work_parts_by_label(host),
                              .host_work = xcalloc(host->labels.count, 1),
                              .time = &time,
                              .minds_gaps = minds_gaps,
                              .busy_until_ps = ALL_TIME.from_ps};

    sweep(&sweeper);
    keep_exposed(&time);
    free(sweeper.host_work);
    return time;
}

void device_time_adopt(struct device_time *time, struct arena *arena)
{
    const struct spans *others[] = {&time->inferred_input, &time->to_device, &time->stalls,     &time->waits,
                                    &time->untraced,       &time->host_busy, &time->after_sync, &time->short_gaps};

    for (size_t i = 0; i < STEP_PARTS; i++)
        arena_adopt(arena, time->parts[i].items);
    for (size_t i = 0; i < COUNT(others); i++)
        arena_adopt(arena, others[i]->items);
}

struct spans exposed_collectives(const struct host *host, const struct process *process)
{
    struct device_time time = sweep_device(host, process, false);
    struct arena scratch = {0};
    struct spans exposed = time.parts[STEP_COLLECTIVE];

    time.parts[STEP_COLLECTIVE].items = NULL;
    device_time_adopt(&time, &scratch);
    arena_free(&scratch);
    return exposed;
}
