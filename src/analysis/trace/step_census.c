#include "analysis/trace/step_census.h"

#include <stdlib.h>

#include "analysis/trace/step_work.h"
#include "base/order.h"
#include "base/text.h"

/* A lane with fewer events than there are steps is cheaper to copy than to search for each step. */
struct device_events {
    VEC(const struct lane *) long_lanes;
    VEC(int64_t) other_starts; /* sorted */
};

struct census {
    const struct host *host;
    const struct steps *steps;
    struct device_events *on; /* by device */
    int64_t *counts;          /* by step: 1 more than its events, or 0 until they are counted */
};

/* On a device, its ops; on a host, everything. */
static struct device_events list_events(const struct host *host, const struct process *process, size_t step_count)
{
    struct device_events events = {0};

    for (uint32_t i = 0; i < process->track_count; i++) {
        const struct track *track = &host->tracks.items[process->first_track + i];

        for (uint32_t depth = 0; (track->runs_ops || !is_device(process)) && depth < track->shown_lanes; depth++) {
            const struct lane *lane = &track->lanes[depth];

            if (lane->count >= step_count)
                vec_push(&events.long_lanes, lane);
            for (uint32_t index = 0; lane->count < step_count && index < lane->count; index++)
                vec_push(&events.other_starts, lane_start(lane, index));
        }
    }
    vec_sort(&events.other_starts, by_value);
    return events;
}

static int64_t count_before(const struct device_events *events, int64_t at_ps)
{
    int64_t count = (int64_t)count_below(events->other_starts.items, events->other_starts.count, at_ps);

    for (size_t i = 0; i < events->long_lanes.count; i++)
        count += lane_first_starting(events->long_lanes.items[i], at_ps);
    return count;
}

static int64_t count_events(const struct census *census, const struct step *step)
{
    int64_t count = 0;

    for (size_t device = 0; device < census->steps->devices.count; device++) {
        const struct process *process = census->steps->devices.items[device];
        struct range work = step->on[device].work;
        int64_t own = step->cohort != NONE && is_device(process)
                          ? device_work(census->host, process)->of[step->cohort].events
                          : 0;

        /* Where the host runs ahead, the marker holds the work of earlier steps. */
        if (!is_device(process) && (!range_length(work) || work.until_ps <= step->marker.until_ps))
            work = range_union(work, step->marker);
        /* On streams, the work of several steps is interleaved. */
        if (own)
            count += own;
        else if (range_length(work))
            count += count_before(&census->on[device], work.until_ps) - count_before(&census->on[device], work.from_ps);
    }
    return count;
}

static int64_t events_in(struct census *census, const struct step *step)
{
    int64_t *count = &census->counts[step - census->steps->all.items];

    if (!*count)
        *count = 1 + count_events(census, step);
    return *count - 1;
}

struct usual {
    const struct step *like; /* NULL if there is none */
    struct range counts;
};

/* Of the other steps that are like it: those with its programs if there are any, else those with more. */
static struct usual usual_for(struct census *census, const struct step *edge)
{
    const struct steps *steps = census->steps;
    struct usual usual = {NULL, NO_TIME};

    for (int exactly = 1; exactly >= 0 && !usual.like; exactly--) {
        for (const struct step *step = steps->all.items; step < steps->all.items + steps->all.count; step++) {
            bool is_inner = steps->all.count < 3 || (step > steps->all.items && step < vec_last(&steps->all));
            bool is_like =
                step != edge && is_inner && !step->partial && equals(step->title, edge->title) &&
                step->load.batch_size == edge->load.batch_size && step->load.tokens == edge->load.tokens &&
                (exactly ? step->program_set == edge->program_set : !(edge->program_set & ~step->program_set));
            int64_t count = is_like ? events_in(census, step) : 0;

            if (count)
                usual = (struct usual){step, range_union(usual.counts, (struct range){count, count})};
        }
    }
    return usual;
}

/* A host's threads never do quite the same twice, and where no marker ends it, a last step lacks what would prepare for
 * the next. */
static double margin_for(const struct census *census, const struct step *edge, struct usual usual)
{
    if (!is_device(*census->steps->devices.items))
        return 0.5;
    return range_length(usual.counts) || edge->load.is_served || (edge->inferred && edge->cohort != NONE) ? 0.9 : 1;
}

static void mark_from(struct census *census, struct step *edge, const struct step *far_end)
{
    struct usual usual = {0};
    struct step last = {0};

    for (; !edge->partial; edge += edge < far_end ? 1 : -1) {
        int64_t count = events_in(census, edge);

        /* Empty steps count for no other, so a row of them has one answer. */
        if (count || !last.title || !equals(last.title, edge->title) || last.program_set != edge->program_set ||
            last.load.batch_size != edge->load.batch_size)
            usual = usual_for(census, edge);
        last = *edge;

        edge->partial = usual.like && (double)count < margin_for(census, edge, usual) * (double)usual.counts.from_ps;
        if (edge->partial) {
            edge->programs = usual.like->programs;
            edge->program_set = usual.like->program_set;
        }
        if (!edge->partial || count || edge == far_end)
            break;
    }
}

void mark_partial_steps(const struct host *host, struct steps *steps)
{
    struct census census = {host, steps, xcalloc(steps->devices.count, sizeof *census.on),
                            xcalloc(steps->all.count, sizeof *census.counts)};

    for (size_t i = 0; i < steps->devices.count; i++)
        census.on[i] = list_events(host, steps->devices.items[i], steps->all.count);
    mark_from(&census, vec_last(&steps->all), steps->all.items);
    mark_from(&census, steps->all.items, vec_last(&steps->all));
    for (size_t i = 0; i < steps->devices.count; i++) {
        free(census.on[i].long_lanes.items);
        free(census.on[i].other_starts.items);
    }
    free(census.on);
    free(census.counts);
}
