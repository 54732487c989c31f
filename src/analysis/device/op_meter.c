#include "analysis/device/op_meter.h"

#include <stdlib.h>

#include "analysis/links/links.h"
#include "analysis/trace/op_runs.h"
#include "model/walk.h"

enum { BLOCK_EVENTS = 1 << 16, BLOCK_EVENTS_AN_OP = 32 };

/* An event that may yet turn out to have others inside it. */
struct open_event {
    struct range device_span;
    uint32_t op;
    int64_t self_ps;
};

struct meter {
    const struct device_times *device;
    struct op_time *times;
    struct op_list *met;
    struct range device_span;
    VEC(struct open_event) open;
    struct stretch stretch;
    double whole_ps, in_range_ps; /* of the stretch */
};

/* Events that nothing ties to those before or after them. */
struct block {
    struct range span, device_span;
    const struct timed_op *ops;
    size_t op_count;
};

struct blocks {
    VEC(struct block) all;
};

/* An op gets its whole time as its own at first, and gives some back for each event inside it. */
static inline void nest(struct meter *meter, struct range device_span, uint32_t op, int64_t time_ps)
{
    while (meter->open.count && !range_encloses(vec_last(&meter->open)->device_span, device_span))
        meter->open.count--;
    if (meter->open.count) {
        struct open_event *parent = vec_last(&meter->open);
        int64_t taken_ps = MIN(parent->self_ps, time_ps);

        parent->self_ps -= taken_ps;
        if (parent->op != NONE)
            meter->times[parent->op].self_ps -= MIN(taken_ps, meter->times[parent->op].self_ps);
    }
    vec_push(&meter->open, (struct open_event){device_span, op, time_ps});
}

static void close_stretch(struct meter *meter)
{
    if (!meter->stretch.kinds)
        return;

    struct op_time *time = &meter->times[meter->stretch.op];
    int64_t runs = stretch_runs(&meter->stretch);

    time->occurrences += runs;
    time->runs += (double)runs * (meter->whole_ps > 0 ? meter->in_range_ps / meter->whole_ps : 1);
    meter->stretch.kinds = 0;
    meter->whole_ps = meter->in_range_ps = 0;
}

/* A marked run may be in pieces, so it counts at its first kernel. */
static void count_kernel(struct meter *meter, const struct walk_step *step, uint32_t op, int64_t time_ps)
{
    const struct tag *tag = track_find_tag(step->track, step->ref, TAG_SCOPE_RANGE);

    if (tag && tag->type) {
        close_stretch(meter);
        meter->times[op].starts_midway |= tag->type != RUN_STARTS && !meter->times[op].occurrences;
        meter->times[op].occurrences += tag->type == RUN_STARTS;
        meter->times[op].runs += tag->type != RUN_STARTS    ? 0
                                 : range_length(step->span) ? (double)time_ps / (double)range_length(step->span)
                                                            : 1;
        return;
    }
    while (!stretch_take(&meter->stretch, step))
        close_stretch(meter);
    meter->whole_ps += (double)range_length(step->span);
    meter->in_range_ps += (double)time_ps;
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
    const struct link_end *launch = launch_of(host, track, ref);

    if (launch && !(track_label(track, ref)->flags & LABEL_EAGER)) {
        track = &host->tracks.items[launch->track];
        ref = launch->ref;
    }
    while (ref.lane != NONE && !(track_label(track, ref)->flags & LABEL_EAGER))
        ref = track_parent(track, ref);
    return ref.lane != NONE;
}

static inline bool counts(const struct host *host, const struct track *track, const struct label *label)
{
    if ((label->flags & LABEL_OPEN_ENDED) || (label->op == NONE && track->role != TRACK_OPS))
        return false;
    /* There, an instruction's event is only its launch. */
    return track->runs_ops || !*host->ops.items[label->op].program;
}

static void add_details(struct meter *meter, const struct walk_step *step, uint32_t op, int64_t time_ps, double part)
{
    const struct host *host = meter->device->host;
    const struct track *track = step->track;
    struct op_time *time = &meter->times[op];

    if (host->has_eager_ops && is_eager(host, track, step->ref))
        time->eager_ps = add_capped(time->eager_ps, time_ps);
    if (track->role == TRACK_THREAD)
        time->overrun_ps += (double)op_overrun_ps(host, track, step->ref) * part;
    if (track_has_tag(track, TAG_FLOPS) || track_has_tag(track, TAG_MODEL_FLOPS) || track_has_tag(track, TAG_BYTES))
        add_declared(time, track_tags(track, step->ref), part);
    if (track->role == TRACK_STREAM)
        count_kernel(meter, step, op, time_ps);
}

static bool has_details(const struct host *host, const struct track *track)
{
    return track->role != TRACK_OPS || track->tags || host->has_eager_ops;
}

/* A stream's runs are counted by the stretch instead. */
static inline void add_run(struct op_time *time, int64_t time_ps, int64_t clock_scale, bool is_counted, double part)
{
    time->total_ps = add_capped(time->total_ps, time_ps);
    time->self_ps = add_capped(time->self_ps, time_ps);
    if (clock_scale)
        time->extra_ps += (double)time_ps * (double)clock_scale * 1e-9;
    if (is_counted) {
        time->occurrences++;
        time->runs += part;
    }
}

__attribute__((always_inline)) static inline void measure_event(struct meter *meter, const struct walk_step *step,
                                                                uint32_t op, struct range device_span)
{
    const struct device_times *device = meter->device;
    const struct track *track = step->track;
    int64_t time_ps = range_length(device_span),
            clock_scale = packed_get(step->lane->columns[COLUMN_CLOCK_SCALE], step->ref.index);
    double part = 1;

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
    if (meter->met)
        vec_push(&meter->met->all, op);
    add_run(&meter->times[op], time_ps, clock_scale, track->role != TRACK_STREAM, part);
    if (has_details(device->host, track))
        add_details(meter, &(struct walk_step){track, step->lane, step->ref, step->span, step->label, 0}, op, time_ps,
                    part);
}

/* The same for a batch of a TPU's ops, which lie in the range and have only their times to tell. */
static void measure_batch(struct meter *meter, const struct track *track, const struct lane *lane, uint32_t first,
                          uint32_t count)
{
    static const enum column_id needed[] = {COLUMN_LABEL,        COLUMN_START,          COLUMN_DURATION,
                                            COLUMN_DEVICE_SHIFT, COLUMN_DEVICE_STRETCH, COLUMN_CLOCK_SCALE};
    int64_t of[COLUMN_COUNT][PACKED_BLOCK];
    struct range all = meter->device_span;

    for (size_t i = 0; i < COUNT(needed); i++)
        packed_read(lane->columns[needed[i]], first, first + count, of[needed[i]]);
    for (size_t i = 0; i < count; i++) {
        const struct label *label = &track->labels[of[COLUMN_LABEL][i]];
        int64_t start_ps = of[COLUMN_START][i] + of[COLUMN_DEVICE_SHIFT][i],
                time_ps = of[COLUMN_DURATION][i] + of[COLUMN_DEVICE_STRETCH][i];
        struct range device_span = {start_ps, start_ps + time_ps};

        if (label->flags & LABEL_OPEN_ENDED)
            continue;
        all = range_union(all, device_span);
        nest(meter, device_span, label->op, time_ps);
        if (label->op != NONE)
            add_run(&meter->times[label->op], time_ps, of[COLUMN_CLOCK_SCALE][i], true, 1);
    }
    meter->device_span = all;
}

/* Whether an event that comes next leaves all earlier ones behind. */
static bool starts_afresh(const struct meter *meter, uint32_t op, struct range device_span)
{
    return (!meter->stretch.kinds || meter->stretch.op != op) &&
           (!meter->open.count || !range_encloses(meter->open.items->device_span, device_span));
}

/* Measures the events that touch `within`. After `enough` of them it stops at the first that starts afresh. Returns the
 * span of those measured, which ends where that one starts. */
static struct range measure(struct op_sums *sums, const struct device_times *device, const struct track *track,
                            struct range within, size_t enough, const struct progress *progress)
{
    struct meter meter = {.device = device, .times = sums->times, .met = sums->met, .device_span = sums->device_span};
    int64_t busy_until_ps = within.from_ps;
    struct walk walk = {.skipped = track->role == TRACK_OPS ? NULL : device->host->is_no_op};
    struct walk_step step;
    bool takes_batches = !device->sieve && !sums->met && !has_details(device->host, track) && track->runs_ops &&
                         range_encloses(device->range, track->span);

    for (walk_add(&walk, track, within); !is_cancelled(progress) && walk_next(&walk, &step);) {
        const struct label *label = walk_label(&step);

        if (!counts(device->host, track, label))
            continue;

        struct range device_span = lane_device_span(step.lane, step.ref.index);

        if (enough) {
            enough--;
        } else if (step.span.from_ps >= busy_until_ps && starts_afresh(&meter, label->op, device_span)) {
            within.until_ps = step.span.from_ps;
            break;
        }
        /* An instant counts as lasting 1 ps, so that the cut comes after it. */
        busy_until_ps = MAX(busy_until_ps, MAX(step.span.until_ps, step.span.from_ps + 1));
        measure_event(&meter, &step, label->op, device_span);

        uint32_t taken = takes_batches && enough ? walk_take_batch(&walk, &step, enough) : 0;

        if (taken) {
            measure_batch(&meter, track, step.lane, step.ref.index + 1, taken);
            enough -= taken;
            step.span = lane_span(step.lane, step.ref.index + taken);
            busy_until_ps = MAX(busy_until_ps, MAX(step.span.until_ps, step.span.from_ps + 1));
        }
    }
    walk_stop(&walk);
    close_stretch(&meter);
    free(meter.open.items);
    sums->device_span = meter.device_span;
    return within;
}

static const void *sum_blocks(const void *owner, uint64_t track_index, struct arena *arena)
{
    const struct host *host = owner;
    const struct track *track = &host->tracks.items[track_index];
    struct device_times whole = {.host = host, .range = ALL_TIME};
    struct op_time *times = xcalloc(host->ops.count, sizeof *times);
    struct blocks *blocks = arena_new(arena, struct blocks, 1);
    size_t enough = BLOCK_EVENTS;

    for (struct range rest = ALL_TIME; range_length(rest); rest.from_ps = vec_last(&blocks->all)->span.until_ps) {
        struct op_sums sums = {times, NO_TIME, NULL};
        struct range span = measure(&sums, &whole, track, rest, enough, &(struct progress){0});
        VEC(struct timed_op) ops = {0};

        for (uint32_t op = 0; op < host->ops.count; op++) {
            if (times[op].occurrences || times[op].starts_midway) {
                vec_push(&ops, (struct timed_op){op, times[op]});
                times[op] = (struct op_time){0};
            }
        }
        vec_push(&blocks->all,
                 (struct block){span, sums.device_span,
                                arena_adopt(arena, xrealloc(ops.items, ops.count, sizeof *ops.items)), ops.count});
        /* So the sums stay small beside the events. */
        enough = MAX(MAX(BLOCK_EVENTS, BLOCK_EVENTS_AN_OP * ops.count), host->ops.count);
    }
    arena_adopt(arena, blocks->all.items);
    free(times);
    return blocks;
}

static void add_block(struct op_sums *sums, const struct block *block)
{
    sums->device_span = range_union(sums->device_span, block->device_span);
    for (size_t i = 0; i < block->op_count; i++) {
        const struct op_time *part = &block->ops[i].time;
        struct op_time *sum = &sums->times[block->ops[i].op];

        if (sums->met)
            vec_push(&sums->met->all, block->ops[i].op);
        sum->starts_midway |= part->starts_midway && !sum->occurrences;
        sum->occurrences += part->occurrences;
        sum->total_ps = add_capped(sum->total_ps, part->total_ps);
        sum->self_ps = add_capped(sum->self_ps, part->self_ps);
        sum->eager_ps = add_capped(sum->eager_ps, part->eager_ps);
        sum->runs += part->runs;
        sum->overrun_ps += part->overrun_ps;
        sum->extra_ps += part->extra_ps;
        sum->declared_flops += part->declared_flops;
        sum->declared_model_flops += part->declared_model_flops;
        sum->declared_bytes += part->declared_bytes;
    }
}

static size_t count_events(const struct track *track, struct range within)
{
    size_t count = 0;

    for (const struct lane *lane = track->lanes; lane < track->lanes + track->lane_count; lane++)
        count +=
            lane_first_starting(lane, MAX(within.from_ps, within.until_ps)) - lane_first_starting(lane, within.from_ps);
    return count;
}

void op_meter_add(struct op_sums *sums, const struct device_times *device, const struct track *track,
                  const struct progress *progress)
{
    const struct host *host = device->host;

    if (device->sieve || count_events(track, device->range) <= (size_t)4 * BLOCK_EVENTS) {
        measure(sums, device, track, device->range, SIZE_MAX, progress);
        return;
    }

    const struct blocks *blocks = memo_get(host->results, sum_blocks, host, (uint64_t)(track - host->tracks.items));

    for (const struct block *block = blocks->all.items; block < blocks->all.items + blocks->all.count; block++) {
        if (range_encloses(device->range, block->span))
            add_block(sums, block);
        else if (range_length(range_clip(block->span, device->range)))
            measure(sums, device, track, range_clip(block->span, device->range), SIZE_MAX, progress);
    }
}
