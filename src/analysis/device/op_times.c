#include "analysis/device/op_times.h"

#include <stdlib.h>

#include "model/walk.h"

enum { EVENTS_BETWEEN_MARKS = 1 << 12 };

static void add_aggregates(struct op_sums *sums, const struct device_times *device, const struct track *track)
{
    /* A sum with no start belongs to no range narrower than the capture. */
    bool whole_capture = range_length(device->range) == range_length(ALL_TIME);
    for (size_t i = 0; whole_capture && i < track->aggregate_count; i++) {
        const struct aggregate *sum = &track->aggregates[i];

        if (track->labels[sum->label].op == NONE)
            continue;
        struct op_time *time = &sums->times[track->labels[sum->label].op];
        time->occurrences = add_capped(time->occurrences, sum->runs);
        time->runs += (double)sum->runs;
        time->total_ps = add_capped(time->total_ps, sum->total_ps);
        time->self_ps = add_capped(time->self_ps, sum->self_ps);
        if (track->labels[sum->label].flags & LABEL_EAGER)
            time->eager_ps = add_capped(time->eager_ps, sum->self_ps);
    }
}

/* A moment when an op starts and no other runs. */
struct idle_mark {
    int64_t at_ps, idle_before_ps;
};

struct idle_marks {
    VEC(struct idle_mark) all;
};

/* Streams and threads overlap, so their device is idle only when none of them runs an op. Counts from the mark up to
 * the time, and lists further marks if asked. */
static int64_t idle_until(const struct host *host, const struct process *process, const struct idle_mark *from,
                          int64_t next_mark_ps, int64_t until_ps, struct idle_marks *marks)
{
    const struct track *tracks = &host->tracks.items[process->first_track];
    int64_t idle_ps = from->idle_before_ps, busy_until_ps = UNKNOWN;
    size_t passed = 0;
    struct walk walk = {.skipped = host->is_no_op};
    struct walk_step step;

    for (uint32_t i = 0; i < process->track_count; i++)
        if (is_measured(&tracks[i]))
            walk_add(&walk, &tracks[i], (struct range){from->at_ps, next_mark_ps + 1});
    for (; busy_until_ps < until_ps && walk_next(&walk, &step); passed++) {

        if (busy_until_ps != UNKNOWN && step.span.from_ps > busy_until_ps) {
            idle_ps += MIN(step.span.from_ps, until_ps) - busy_until_ps;
            if (marks && passed >= EVENTS_BETWEEN_MARKS) {
                vec_push(&marks->all, (struct idle_mark){step.span.from_ps, idle_ps});
                passed = 0;
            }
        }
        busy_until_ps = MAX(busy_until_ps, step.span.until_ps);
    }
    walk_stop(&walk);
    return idle_ps;
}

static const void *mark_idle(const void *owner, uint64_t process_index, struct arena *arena)
{
    const struct host *host = owner;
    struct idle_marks *marks = arena_new(arena, struct idle_marks, 1);

    vec_push(&marks->all, (struct idle_mark){ALL_TIME.from_ps, 0});
    idle_until(host, &host->processes.items[process_index], &(struct idle_mark){ALL_TIME.from_ps, 0}, ALL_TIME.until_ps,
               ALL_TIME.until_ps, marks);
    arena_adopt(arena, marks->all.items);
    return marks;
}

static int64_t idle_before(const struct device_times *device, int64_t at_ps)
{
    const struct host *host = device->host;
    const struct idle_marks *marks =
        memo_get(host->results, mark_idle, host, (uint64_t)(device->process - host->processes.items));
    size_t last = 0;

    while (last + 1 < marks->all.count && marks->all.items[last + 1].at_ps <= at_ps)
        last++;
    return idle_until(host, device->process, &marks->all.items[last],
                      last + 1 < marks->all.count ? marks->all.items[last + 1].at_ps : ALL_TIME.until_ps, at_ps, NULL);
}

/* A TPU core is on duty from its first op or step to its last. */
static int64_t core_span_ps(const struct device_times *device, struct range device_span)
{
    const struct track *tracks = &device->host->tracks.items[device->process->first_track];
    struct range span = NO_TIME;

    for (uint32_t i = 0; i < device->process->track_count; i++) {
        if (!tracks[i].runs_ops && tracks[i].role != TRACK_STEPS)
            continue;
        span = range_union(span, tracks[i].span);
        for (uint32_t step = 0; tracks[i].role == TRACK_STEPS && step < tracks[i].lanes->count; step++)
            device_span = range_union(device_span, lane_device_span(tracks[i].lanes, step));
    }
    return range_length(range_encloses(device->range, span) ? device_span : range_clip(span, device->range));
}

static void measure_events(struct device_times *device, const struct progress *progress)
{
    const struct host *host = device->host;
    const struct track *tracks = &host->tracks.items[device->process->first_track];
    struct op_sums sums = {xcalloc(host->ops.count, sizeof *sums.times), NO_TIME, NULL};
    int64_t op_ps = 0;

    for (uint32_t i = 0; i < device->process->track_count; i++) {
        if (is_measured(&tracks[i])) {
            op_meter_add(&sums, device, &tracks[i], progress);
            add_aggregates(&sums, device, &tracks[i]);
        }
    }
    for (uint32_t op = 0; op < host->ops.count; op++) {
        struct op_time time = sums.times[op];

        op_ps = add_capped(op_ps, time.self_ps);
        time.occurrences = add_capped(time.occurrences, time.starts_midway);
        if (time.occurrences)
            vec_push(&device->ops, (struct timed_op){op, time});
    }
    if (!(host->has & HAS_CLOCK))
        device->idle_ps = op_ps ? device->process->stored_idle_ps : 0;
    else if (device->process->kind == PROCESS_TPU)
        device->idle_ps = MAX(core_span_ps(device, sums.device_span) - op_ps, 0);
    else
        device->idle_ps =
            MAX(idle_before(device, device->range.until_ps) - idle_before(device, device->range.from_ps), 0);
    free(sums.times);
}

void device_ops_measure(struct device_times *device, struct op_time *zeros, const struct progress *progress)
{
    const struct track *tracks = &device->host->tracks.items[device->process->first_track];
    struct op_list met = {0};
    struct op_sums sums = {zeros, NO_TIME, &met};

    for (uint32_t i = 0; i < device->process->track_count; i++)
        if (is_measured(&tracks[i]))
            op_meter_add(&sums, device, &tracks[i], progress);
    for (size_t i = 0; i < met.all.count; i++) {
        uint32_t op = met.all.items[i];

        if (zeros[op].self_ps > 0)
            vec_push(&device->ops, (struct timed_op){op, zeros[op]});
        zeros[op] = (struct op_time){0};
    }
    free(met.all.items);
}

void device_times_measure(struct device_times *device, const struct progress *progress)
{
    if (device->host->stored.unpack.op_times) {
        device->host->stored.unpack.op_times(device->host, device->process, &device->ops);
        device->idle_ps = device->process->stored_idle_ps;
    } else {
        measure_events(device, progress);
    }
}
