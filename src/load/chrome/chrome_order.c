#include <stdlib.h>

#include "base/order.h"
#include "load/chrome/chrome.h"

#define HOUR_NS (INT64_C(3600) * 1000000000)
/* On either side of the middle event: 6.7 days, so that the whole is within the limit of a time. */
#define FURTHEST_NS ((double)TIME_LIMIT / 2000)
enum { TIME_SAMPLES = 1001, ROUNDING_PS = 1000000 };

/* Of the events that are not at zero. */
static int64_t median_start_ns(const struct records *records)
{
    int64_t samples[TIME_SAMPLES] = {0};
    size_t count = 0;

    for (size_t i = 0; i < records->all.count; i += records->all.count / TIME_SAMPLES + 1)
        if (records->all.items[i].start)
            samples[count++] = records->all.items[i].start;
    return median_of(samples, count);
}

/* A tracer writes 0 for a time that it did not get. That shows where the others are all far from 0. */
static struct range drop_untimed(struct trace *trace)
{
    struct records *records = &trace->records;
    int64_t middle_ns = median_start_ns(records);
    struct range starts = {INT64_MAX, INT64_MIN};
    bool any_zero = false;

    for (struct record *record = records->all.items; record < records->all.items + records->all.count; record++) {
        if (fabs((double)record->start - (double)middle_ns) > FURTHEST_NS)
            record->phase = PHASE_DROPPED;
        else if (record->start)
            starts = range_union(starts, (struct range){record->start, record->start});
        any_zero |= record->phase && !record->start;
    }

    bool zero_is_real =
        starts.from_ps > starts.until_ps || starts.from_ps < HOUR_NS || starts.from_ps / 1000 < range_length(starts);

    for (struct record *record = records->all.items; record < records->all.items + records->all.count; record++) {
        record->phase = (char)(record->start || zero_is_real ? record->phase : PHASE_DROPPED);
        records->untimed += !record->phase;
    }
    return any_zero && zero_is_real ? range_union(starts, (struct range){0, 0}) : starts;
}

/* Times that already count from the start of the capture stay as they are, to agree with the xplane beside them. */
static void settle_times(struct trace *trace)
{
    struct range starts_ns = drop_untimed(trace);
    bool is_absolute = trace->base_ns != UNKNOWN || starts_ns.from_ps > HOUR_NS || starts_ns.from_ps < -HOUR_NS;
    int64_t origin_ns = is_absolute ? starts_ns.from_ps : 0;
    int64_t longest_ps = 1000 * MAX(HOUR_NS, MIN(range_length(starts_ns), TIME_LIMIT / 100000) * 100);

    if (is_absolute && origin_ns > 0)
        trace->host->epoch_ns = add_capped(origin_ns, MAX(trace->base_ns, 0));
    for (struct record *record = trace->records.all.items; record < trace->records.all.items + trace->records.all.count;
         record++) {
        record->start = record->phase ? 1000 * (record->start - origin_ns) + record->start_rest_ps : 0;
        if (record->phase && record->duration_ps > longest_ps && range_length(starts_ns)) {
            record->phase = PHASE_OPEN_ENDED;
            record->duration_ps = 0;
        }
    }
}

int records_by_start(const void *left, const void *right, void *records)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct record *x = (const struct record *)records + a, *y = (const struct record *)records + b;

    return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(a, b);
}

static bool goes_before(const struct record *x, const struct record *y)
{
    return x->start != y->start ? x->start < y->start : x->duration_ps > y->duration_ps;
}

/* By start, then the longest first, then as they were. A tracer writes long runs that are in order already, and this
 * merge passes over those. The spare has room for half. */
static void sort_spans(uint32_t *order, size_t count, uint32_t *spare, const struct record *records)
{
    size_t half = count / 2;

    if (count < 2)
        return;
    sort_spans(order, half, spare, records);
    sort_spans(order + half, count - half, spare, records);
    if (!goes_before(&records[order[half]], &records[order[half - 1]]))
        return;
    memcpy(spare, order, half * sizeof *order);
    for (size_t left = 0, right = half, out = 0; left < half; out++)
        order[out] = right < count && goes_before(&records[order[right]], &records[spare[left]]) ? order[right++]
                                                                                                 : spare[left++];
}

struct thread_sorter {
    const struct trace *trace;
    VEC(struct extent) threads; /* places in the order */
};

static void sort_thread(void *context, size_t i)
{
    const struct thread_sorter *sorter = context;
    struct extent places = sorter->threads.items[i];
    uint32_t *spare = xcalloc(places.size / 2, sizeof *spare);

    sort_spans(sorter->trace->order + places.offset, places.size, spare, sorter->trace->records.all.items);
    free(spare);
}

static size_t sort_by_thread(struct trace *trace)
{
    const struct records *records = &trace->records;
    uint32_t *places = xcalloc(records->texts.all.count, sizeof *places), count = 0;
    struct thread_sorter sorter = {.trace = trace};

    for (size_t i = 0; i < records->all.count; i++)
        places[records->all.items[i].thread] += records->all.items[i].phase != PHASE_DROPPED;
    for (size_t thread = 0; thread < records->texts.all.count; thread++) {
        if (places[thread]) {
            vec_push(&sorter.threads, (struct extent){count, places[thread]});
            count += places[thread];
            places[thread] = count - places[thread];
        }
    }
    for (uint32_t i = 0; i < records->all.count; i++)
        if (records->all.items[i].phase)
            trace->order[places[records->all.items[i].thread]++] = i;
    parallel_for(sorter.threads.count, sort_thread, &sorter);
    free(sorter.threads.items);
    free(places);
    return count;
}

static uint32_t next_span(const struct trace *trace, size_t place, size_t count)
{
    const struct record *records = trace->records.all.items, *flow = &records[trace->order[place]];
    uint32_t before = trace->span_count ? trace->order[trace->span_count - 1] : NONE;

    if (before != NONE && records[before].thread == flow->thread && records[before].start == flow->start)
        return before;
    while (place < count && record_is_flow(&records[trace->order[place]]))
        place++;
    return place < count && records[trace->order[place]].thread == flow->thread ? trace->order[place] : NONE;
}

/* A host's clocks are read apart and rounded, so a call may seem to outlast its caller by a little. */
static void keep_inside(struct record *child, const struct record *parent)
{
    int64_t excess_ps = record_span(child).until_ps - record_span(parent).until_ps;

    if (excess_ps > 0 && excess_ps < ROUNDING_PS && 2 * excess_ps < child->duration_ps && child->phase == PHASE_SPAN)
        child->duration_ps -= excess_ps;
}

/* Finds parents, and leaves only the spans in the order. */
static void nest(struct trace *trace, size_t count)
{
    struct record *records = trace->records.all.items;
    /* In any other trace, an event of no known category may be a device's. */
    bool is_plain = !trace->records.is_kineto && !chrome_is_view(trace);
    uint32_t open = NONE;

    for (size_t place = 0; place < count; place++) {
        uint32_t index = trace->order[place];
        struct record *record = &records[index];

        while (open != NONE && (records[open].thread != record->thread ||
                                record_span(&records[open]).until_ps < record->start + (record->duration_ps > 0)))
            open = trace->parents[open];
        trace->parents[index] = open;
        if (!record_is_flow(record)) {
            if (open != NONE && !trace->is_nsight &&
                (record->category ? record->category <= CATEGORY_RUNTIME : is_plain))
                keep_inside(record, &records[open]);
            trace->order[trace->span_count++] = index;
            open = record->phase == PHASE_SPAN && record->duration_ps ? index : open;
        } else if (record->phase == 'F') {
            trace->parents[index] = next_span(trace, place, count);
        } else if (strchr(">=<", record->phase)) {
            trace->parents[index] = index - 1;
        }
    }
}

void chrome_order(struct trace *trace)
{
    trace->order = xcalloc(trace->records.all.count, sizeof *trace->order);
    trace->parents = xcalloc(trace->records.all.count, sizeof *trace->parents);
    if (trace->records.all.count)
        settle_times(trace);
    host_diagnose(trace->host, SEVERITY_WARNING, "untimed", trace->records.untimed,
                  "events with no time, or more than 6 days from the middle of the capture, are left out");
    if (!trace->records.all.count)
        return;
    host_diagnose(trace->host, SEVERITY_NOTE, "lone-end", chrome_pair(trace),
                  "ends with no begin, as of events that began before the capture, are left out");
    nest(trace, sort_by_thread(trace));
    chrome_bind_flows(trace);
}
