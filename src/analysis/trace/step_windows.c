#include "analysis/trace/step_windows.h"

#include <stdlib.h>

#include "analysis/trace/step_work.h"
#include "base/order.h"

/* A pause this many times the usual one, between two phases of a server, is a wait for requests. */
enum { UNUSUAL_PAUSE = 10 };

/* A step on the device at hand. */
struct stage {
    const struct step *step;
    struct step_work work;
    struct range marker; /* as the device sees it */
    int64_t done_ps;     /* when the device has finished this step and all before it */
    int64_t start_ps;
};

struct placer {
    const struct host *host;
    const struct steps *steps;
    const struct process *process;
    struct stage *first, *end;
    int64_t lag_ps;
};

struct range step_whole_work(const struct steps *steps, const struct step *step)
{
    struct range work = NO_TIME;

    for (size_t i = 0; i < steps->devices.count; i++)
        work = range_union(work, step->on[i].work);
    return work;
}

static void list_stages(struct placer *in, size_t device)
{
    bool has_cohorts = is_device(in->process) && in->steps->all.items->cohort != NONE;
    const struct device_work *work = has_cohorts ? device_work(in->host, in->process) : NULL;

    in->lag_ps = work ? work->lag_ps : 0;
    in->first = in->end = xcalloc(in->steps->all.count, sizeof *in->first);
    for (const struct step *step = in->steps->all.items; step <= vec_last(&in->steps->all); step++)
        *in->end++ = (struct stage){
            step,
            work ? work->of[step->cohort]
                 : (struct step_work){.bulk = step->on[device].work, .launch = NO_TIME, .tail_ps = ALL_TIME.from_ps},
            .marker = range_length(step->marker) ? range_shift(step->marker, in->lag_ps) : NO_TIME};
}

/* Kernels on other streams, such as a last collective, hold a step open unless the next one goes ahead beside them. */
static void find_ends(struct placer *in)
{
    int64_t done_ps = ALL_TIME.from_ps;
    bool awaits_tail = true;

    for (struct stage *stage = in->first; stage < in->end; stage++) {
        if (stage + 1 < in->end && range_length(stage[1].work.bulk))
            awaits_tail = stage->work.tail_ps <= stage[1].work.bulk.from_ps;
        done_ps = MAX(done_ps, stage->work.bulk.until_ps);
        stage->done_ps = done_ps = awaits_tail ? MAX(done_ps, stage->work.tail_ps) : done_ps;
    }
}

/* A step takes in the idle time that leads up to it, since that is when its input or its compilation is awaited: from
 * its marker on, or if it is inferred, from the end of the step before. */
static int64_t start_after(const struct placer *in, const struct stage *stage, int64_t done_ps)
{
    struct range bulk = stage->work.bulk;

    if (!range_length(bulk))
        return MAX(range_length(stage->marker) ? stage->marker.from_ps
                                               : step_whole_work(in->steps, stage->step).from_ps,
                   done_ps);

    int64_t start_ps = MAX(stage->step->inferred ? done_ps : MIN(stage->marker.from_ps, bulk.from_ps), done_ps);

    /* A host's threads may work on several steps at once. */
    return is_device(in->process) ? start_ps : MIN(start_ps, bulk.from_ps);
}

/* UNKNOWN if no step with work follows another. */
static int64_t usual_lead_in_ps(const struct placer *in)
{
    VEC(int64_t) leads = {0};

    for (const struct stage *stage = in->first + 1; stage < in->end; stage++)
        if (range_length(stage->work.bulk) && range_length(stage[-1].work.bulk))
            vec_push(&leads, MAX(stage->work.bulk.from_ps - start_after(in, stage, stage[-1].done_ps), 0));

    int64_t median_ps = leads.count ? median_of(leads.items, leads.count) : UNKNOWN;

    free(leads.items);
    return median_ps;
}

/* When the device last ran something, on one track or on any. */
static int64_t free_since_ps(const struct placer *in, const struct track *only, int64_t at_ps)
{
    const struct track *tracks = &in->host->tracks.items[in->process->first_track];
    int64_t since_ps = ALL_TIME.from_ps;

    for (const struct track *track = tracks; is_device(in->process) && track < tracks + in->process->track_count;
         track++) {
        uint32_t next = track->runs_ops && track->shown_lanes ? lane_first_starting(track->lanes, at_ps) : 0;

        if (next && (!only || (track == only && !track_label(track, (struct event_ref){0, next - 1})->copy)))
            since_ps = MAX(since_ps, MIN(lane_span(track->lanes, next - 1).until_ps, at_ps));
    }
    return since_ps;
}

/* Work that was launched before the capture is no part of the first step, whether the capture shows it or only the wait
 * behind it. */
static int64_t first_start(const struct placer *in, const struct stage *stage)
{
    const struct step_work *work = &stage->work;
    int64_t at_ps = work->bulk.from_ps, usual_ps = usual_lead_in_ps(in);
    int64_t free_ps = free_since_ps(in, work->track, at_ps);

    if (stage->step->inferred)
        return MAX(MIN(at_ps - MAX(usual_ps, 0), stage->marker.from_ps),
                   MAX(MIN(in->host->span.from_ps, 0), work->track ? free_ps : ALL_TIME.from_ps));

    int64_t start_ps = start_after(in, stage, free_ps);
    int64_t wait_ps = at_ps - MAX(work->launch.until_ps, free_since_ps(in, NULL, at_ps));
    int64_t own_ps = work->launch.from_ps - stage->step->marker.from_ps;

    if (work->launch.from_ps > work->launch.until_ps || own_ps < 0 || wait_ps <= LONGEST_LAUNCH_PS)
        return start_ps;
    /* The time before its launch is its own, unless the device has a backlog throughout. */
    if (wait_ps > own_ps && usual_ps != UNKNOWN && usual_ps <= LONGEST_LAUNCH_PS)
        return MAX(start_ps, at_ps - MIN(own_ps, usual_ps));
    return MAX(start_ps, stage->step->marker.from_ps + wait_ps);
}

static void find_starts(struct placer *in)
{
    int64_t start_ps = ALL_TIME.from_ps, done_ps = ALL_TIME.from_ps;

    for (struct stage *stage = in->first; stage < in->end; done_ps = stage++->done_ps) {
        bool is_first = done_ps == ALL_TIME.from_ps && range_length(stage->work.bulk);

        stage->start_ps = start_ps = MAX(start_ps, is_first ? first_start(in, stage) : start_after(in, stage, done_ps));
    }
}

static int64_t own_end_ps(const struct stage *stage)
{
    return MAX(MAX(stage->start_ps, stage->done_ps), stage->marker.until_ps);
}

/* Between a step's own end and the start of the next. */
static int64_t usual_pause_ps(const struct placer *in)
{
    size_t count = 0;
    int64_t *pauses = xcalloc(in->steps->all.count, sizeof *pauses);

    for (const struct stage *stage = in->first; stage + 1 < in->end; stage++)
        if (stage->step->load.phase == stage[1].step->load.phase)
            pauses[count++] = MAX(stage[1].start_ps - own_end_ps(stage), 0);

    int64_t median_ps = median_of(pauses, count);

    free(pauses);
    return median_ps;
}

/* A step lasts until the next. Where none follows, it gets the usual pause, as far as the capture goes. */
static int64_t end_of(const struct placer *in, const struct stage *stage, int64_t usual_ps)
{
    int64_t own_ps = own_end_ps(stage);

    if (stage + 1 == in->end)
        return MAX(own_ps, MIN(own_ps + usual_ps, in->host->span.until_ps + MAX(in->lag_ps, 0)));

    int64_t pause_ps = stage[1].start_ps - own_ps;
    bool is_break = stage->step->load.phase != stage[1].step->load.phase && pause_ps / UNUSUAL_PAUSE > usual_ps &&
                    pause_ps > own_ps - stage->start_ps;

    return is_break ? own_ps + usual_ps : stage[1].start_ps;
}

static void set_windows(const struct host *host, struct steps *steps, size_t device)
{
    struct placer in = {host, steps, .process = steps->devices.items[device]};

    list_stages(&in, device);
    find_ends(&in);
    find_starts(&in);

    int64_t usual_ps = usual_pause_ps(&in);

    for (const struct stage *stage = in.first; stage < in.end; stage++)
        steps->all.items[stage - in.first].on[device].window =
            (struct range){stage->start_ps, end_of(&in, stage, usual_ps)};
    free(in.first);
}

static bool is_reached(const struct steps *steps, size_t device)
{
    for (size_t i = 0; i < steps->all.count; i++)
        if (range_length(steps->all.items[i].on[device].work))
            return true;
    return false;
}

size_t place_steps(const struct host *host, struct steps *steps)
{
    size_t leader = SIZE_MAX;

    for (size_t device = 0; device < steps->devices.count; device++) {
        if (is_reached(steps, device)) {
            set_windows(host, steps, device);
            leader = MIN(leader, device);
        }
    }
    if (leader == SIZE_MAX)
        set_windows(host, steps, leader = 0);
    return leader;
}
