/* Sync records say which stream or event a call waits for. Correlations count up, so they give the order of calls. */
#include "load/chrome/kineto_waits.h"

#include <stdlib.h>

struct launched {
    int64_t stream;
    uint64_t link;
};

struct launched_list {
    VEC(struct launched) all;
};

static int by_stream_then_launch(const void *left, const void *right)
{
    const struct launched *a = left, *b = right;

    return a->stream != b->stream ? COMPARE(a->stream, b->stream) : COMPARE(a->link, b->link);
}

static int64_t stream_of(const struct trace *trace, const struct record *record)
{
    return json_whole(slice_of(trace_tid(trace, record->thread)));
}

static void list_work(const struct trace *trace, struct launched_list *work)
{
    for (size_t place = 0; place < trace->span_count; place++) {
        const struct record *record = &trace->records.all.items[trace->order[place]];

        if (record_is_device_work(record) && record->link)
            vec_push(&work->all, (struct launched){stream_of(trace, record), record->link});
    }
    vec_sort(&work->all, by_stream_then_launch);
}

/* The link of the stream's first launch after the call, or of its last one before; 0 if there is none. */
static uint64_t launch_beside(const struct launched_list *work, struct launched call, bool is_next)
{
    size_t low = 0;

    for (size_t high = work->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (by_stream_then_launch(&work->all.items[middle], &call) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    low -= !is_next;
    return low < work->all.count && work->all.items[low].stream == call.stream ? work->all.items[low].link : 0;
}

static int64_t number_in(const struct trace *trace, const struct record *record, const char *key)
{
    const char *value = record_detail(trace, record, key);

    return value ? json_whole(slice_of(value)) : UNKNOWN;
}

static void add_recorded_syncs(struct trace *trace)
{
    for (size_t place = 0; place < trace->span_count; place++) {
        const struct record *record = &trace->records.all.items[trace->order[place]];

        if (record->category != CATEGORY_NO_WORK || !record->link)
            continue;

        int64_t event = number_in(trace, record, "wait_on_cuda_event_record_corr_id"), own = stream_of(trace, record);

        if (event >= 0)
            vec_push(&trace->syncs,
                     (struct sync){record->link, (uint64_t)event + 1, own, number_in(trace, record, "wait_on_stream")});
        else if (equals(trace_text(trace, record->name), "Stream Sync"))
            vec_push(&trace->syncs, (struct sync){record->link, record->link, own, own});
    }
}

struct kineto_waits kineto_find_waits(struct trace *trace)
{
    struct kineto_waits waits = {0};
    struct launched_list work = {0};

    add_recorded_syncs(trace);
    if (trace->syncs.count)
        list_work(trace, &work);
    for (size_t i = 0; i < trace->syncs.count; i++) {
        const struct sync *sync = &trace->syncs.items[i];
        struct launched own = {sync->stream, sync->link}, awaited = {sync->awaited_stream, sync->awaited_link};

        idmap_put(&waits.by_link, sync->link, (uint32_t)waits.all.count);
        vec_push(&waits.all,
                 (struct kineto_wait){launch_beside(&work, awaited, false), launch_beside(&work, own, true)});
    }
    free(work.all.items);
    return waits;
}

void kineto_tag_wait(const struct kineto_waits *waits, uint64_t link, uint16_t link_type, struct track_builder *events,
                     struct raw_event *raw)
{
    uint32_t index = idmap_get(&waits->by_link, link);

    if (index == NONE)
        return;
    track_builder_tag(events, raw, (struct tag){waits->all.items[index].awaits, link_type, TAG_AWAITS, true});
    track_builder_tag(events, raw, (struct tag){waits->all.items[index].holds, link_type, TAG_HOLDS, true});
}

void kineto_waits_free(struct kineto_waits *waits)
{
    idmap_free(&waits->by_link);
    free(waits->all.items);
}
