#include "analysis/op_times.h"

#include <stdlib.h>

#include "analysis/links.h"
#include "model/walk.h"

enum { MOST_KERNELS_TOLD_APART = 64 };

/* An event that may yet turn out to have others inside it. */
struct open_event {
    struct range device_span;
    uint32_t op;
    int64_t self_ps;
};

/* Adjacent kernels of one op. It has run as often as its rarest kernel has. */
struct stretch {
    uint32_t op;
    uint64_t scope_range;
    double whole_ps, in_range_ps;
    size_t kinds;
    struct {
        const char *name;
        int64_t count;
    } kernels[MOST_KERNELS_TOLD_APART];
};

struct meter {
    struct device_times *device;
    struct op_time *times; /* by op */
    VEC(struct open_event) open;
    struct stretch stretch;
    struct range device_span;
};

static void close_events(struct meter *meter, const struct range *next)
{
    while (meter->open.count && !(next && range_encloses(vec_last(&meter->open)->device_span, *next))) {
        const struct open_event *event = &meter->open.items[--meter->open.count];

        if (event->op != NONE)
            meter->times[event->op].self_ps = add_capped(meter->times[event->op].self_ps, MAX(event->self_ps, 0));
    }
}

static void nest(struct meter *meter, struct range device_span, uint32_t op, int64_t time_ps)
{
    close_events(meter, &device_span);
    if (meter->open.count)
        vec_last(&meter->open)->self_ps = MAX(vec_last(&meter->open)->self_ps - time_ps, 0);
    vec_push(&meter->open, (struct open_event){device_span, op, time_ps});
}

static void close_stretch(struct meter *meter)
{
    struct stretch *stretch = &meter->stretch;
    int64_t runs = INT64_MAX;

    if (!stretch->kinds)
        return;
    for (size_t i = 0; i < stretch->kinds; i++)
        runs = MIN(runs, stretch->kernels[i].count);
    meter->times[stretch->op].occurrences += runs;
    meter->times[stretch->op].runs +=
        (double)runs * (stretch->whole_ps > 0 ? stretch->in_range_ps / stretch->whole_ps : 1);
    stretch->kinds = 0;
    stretch->whole_ps = stretch->in_range_ps = 0;
}

static void count_kernel(struct meter *meter, const struct walk_step *step, uint32_t op, int64_t time_ps)
{
    struct stretch *stretch = &meter->stretch;
    const struct tag *tag = track_find_tag(step->track, step->ref, TAG_SCOPE_RANGE);
    const char *name = track_label(step->track, step->ref)->name;
    size_t kind = 0;

    if (tag && tag->type) {
        meter->times[op].occurrences += tag->type == RUN_STARTS || !meter->times[op].occurrences;
        meter->times[op].runs += tag->type != RUN_STARTS    ? 0
                                 : range_length(step->span) ? (double)time_ps / (double)range_length(step->span)
                                                            : 1;
        return;
    }
    if (op != stretch->op || (tag ? tag->value : 0) != stretch->scope_range)
        close_stretch(meter);
    stretch->op = op;
    stretch->scope_range = tag ? tag->value : 0;
    stretch->whole_ps += (double)range_length(step->span);
    stretch->in_range_ps += (double)time_ps;
    while (kind < stretch->kinds && stretch->kernels[kind].name != name)
        kind++;
    if (kind == stretch->kinds && kind < MOST_KERNELS_TOLD_APART) {
        stretch->kernels[stretch->kinds].name = name;
        stretch->kernels[stretch->kinds++].count = 0;
    }
    if (kind < stretch->kinds)
        stretch->kernels[kind].count++;
}

static void add_declared(struct op_time *time, const struct tag *tag, double part)
{
    for (; tag; tag = tag_next(tag)) {
        double amount = (double)tag->value * part;

        time->declared_flops += tag->kind == TAG_FLOPS ? amount : 0;
        time->declared_model_flops += tag->kind == TAG_MODEL_FLOPS ? amount : 0;
        time->declared_bytes += tag->kind == TAG_BYTES ? amount : 0;
    }
}

static bool is_eager(const struct host *host, const struct track *track, struct event_ref ref)
{
    const struct tag *tag = track->role == TRACK_STREAM ? track_find_tag(track, ref, TAG_CONSUMER) : NULL;
    struct link_ends launch = tag ? links_across(host_links(host), tag) : (struct link_ends){0};

    if (launch.count && !(track_label(track, ref)->flags & LABEL_EAGER)) {
        track = &host->tracks.items[launch.items->track];
        ref = launch.items->ref;
    }
    while (ref.lane != NONE && !(track_label(track, ref)->flags & LABEL_EAGER))
        ref = track_parent(track, ref);
    return ref.lane != NONE;
}

/* Beside a device, a host's threads still run the framework's own ops. */
static bool is_measured(const struct track *track)
{
    return track->runs_ops || track->role == TRACK_THREAD;
}

static void measure_event(struct meter *meter, const struct walk_step *step)
{
    const struct device_times *device = meter->device;
    const struct track *track = step->track;
    const struct label *label = track_label(track, step->ref);
    struct range device_span = lane_device_span(&track->lanes[step->ref.lane], step->ref.index);
    int64_t time_ps = range_length(device_span);
    uint32_t op = label->op;
    double part = 1;

    if ((label->flags & LABEL_OPEN_ENDED) || (op == NONE && track->role != TRACK_OPS))
        return;
    /* There, an instruction's event is only its launch. */
    if (!track->runs_ops && *device->host->ops.items[op].program)
        return;
    if (!range_encloses(device->range, step->span)) {
        int64_t inside_ps = range_length(range_clip(step->span, device->range));

        part = (double)inside_ps / (double)range_length(step->span);
        time_ps = time_ps == range_length(step->span) ? inside_ps : llround((double)time_ps * part);
    }
    meter->device_span = range_union(meter->device_span, device_span);
    if (device->sieve && !sieve_passes(device->sieve, track, step->ref))
        op = NONE;
    if (track->role != TRACK_STREAM)
        nest(meter, device_span, op, time_ps);
    if (op == NONE)
        return;
    struct op_time *time = &meter->times[op];
    time->total_ps = add_capped(time->total_ps, time_ps);
    if (device->host->has_eager_ops && is_eager(device->host, track, step->ref))
        time->eager_ps = add_capped(time->eager_ps, time_ps);
    time->extra_ps += (double)time_ps * (double)track_column(track, step->ref, COLUMN_CLOCK_SCALE) * 1e-9;
    if (track->role == TRACK_THREAD)
        time->overrun_ps += (double)op_overrun_ps(device->host, track, step->ref) * part;
    add_declared(time, track_tags(track, step->ref), part);
    if (track->role == TRACK_STREAM) {
        time->self_ps = time->total_ps;
        count_kernel(meter, step, op, time_ps);
    } else {
        time->occurrences++;
        time->runs += part;
    }
}

static void measure_track(struct meter *meter, const struct track *track, const struct progress *progress)
{
    struct walk walk = {0};
    struct walk_step step;

    for (walk_add(&walk, track, meter->device->range); !is_cancelled(progress) && walk_next(&walk, &step);)
        measure_event(meter, &step);
    walk_stop(&walk);
    close_events(meter, NULL);
    close_stretch(meter);

    /* A sum with no start belongs to no range narrower than the capture. */
    bool whole_capture = range_length(meter->device->range) == range_length(ALL_TIME);
    for (size_t i = 0; whole_capture && i < track->aggregate_count; i++) {
        const struct aggregate *sum = &track->aggregates[i];

        if (track->labels[sum->label].op == NONE)
            continue;
        struct op_time *time = &meter->times[track->labels[sum->label].op];
        time->occurrences = add_capped(time->occurrences, sum->runs);
        time->runs += (double)sum->runs;
        time->total_ps = add_capped(time->total_ps, sum->total_ps);
        time->self_ps = add_capped(time->self_ps, sum->self_ps);
        if (track->labels[sum->label].flags & LABEL_EAGER)
            time->eager_ps = add_capped(time->eager_ps, sum->self_ps);
    }
}

/* Streams and threads overlap, so their device is idle only when none of them runs an op. */
static int64_t idle_between_ops(const struct device_times *device)
{
    const struct track *tracks = &device->host->tracks.items[device->process->first_track];
    struct range span = NO_TIME;
    struct walk walk = {0};
    struct walk_step step;
    int64_t idle_ps = 0;

    for (uint32_t i = 0; i < device->process->track_count; i++)
        if (is_measured(&tracks[i]))
            walk_add(&walk, &tracks[i], ALL_TIME);
    while (span.until_ps < device->range.until_ps && walk_next(&walk, &step)) {
        if (track_label(step.track, step.ref)->op == NONE)
            continue;
        if (span.from_ps <= span.until_ps)
            idle_ps += range_length(range_clip((struct range){span.until_ps, step.span.from_ps}, device->range));
        span = range_union(span, step.span);
    }
    walk_stop(&walk);
    return idle_ps;
}

/* A TPU core is on duty from its first op or step to its last. */
static int64_t core_span_ps(const struct meter *meter)
{
    const struct device_times *device = meter->device;
    const struct track *tracks = &device->host->tracks.items[device->process->first_track];
    struct range span = NO_TIME, device_span = meter->device_span;

    for (uint32_t i = 0; i < device->process->track_count; i++) {
        if (!tracks[i].runs_ops && tracks[i].role != TRACK_STEPS)
            continue;
        span = range_union(span, tracks[i].span);
        for (uint32_t step = 0; tracks[i].role == TRACK_STEPS && step < tracks[i].lanes->count; step++)
            device_span = range_union(device_span, lane_device_span(tracks[i].lanes, step));
    }
    return range_length(range_encloses(device->range, span) ? device_span : range_clip(span, device->range));
}

void device_times_measure(struct device_times *device, const struct progress *progress)
{
    const struct host *host = device->host;
    const struct track *tracks = &host->tracks.items[device->process->first_track];
    struct meter meter = {
        .device = device, .times = xcalloc(host->ops.count, sizeof *meter.times), .device_span = NO_TIME};
    int64_t op_ps = 0;

    for (uint32_t i = 0; i < device->process->track_count; i++)
        if (is_measured(&tracks[i]))
            measure_track(&meter, &tracks[i], progress);
    for (uint32_t op = 0; op < host->ops.count; op++) {
        op_ps = add_capped(op_ps, meter.times[op].self_ps);
        if (meter.times[op].occurrences)
            vec_push(&device->ops, (struct timed_op){op, meter.times[op]});
    }
    device->idle_ps =
        device->process->kind == PROCESS_TPU ? MAX(core_span_ps(&meter) - op_ps, 0) : idle_between_ops(device);
    if (host->saved.hardware)
        device->idle_ps = op_ps ? device->process->saved_idle_ps : 0;
    free(meter.times);
    free(meter.open.items);
}
