/* A trace that TensorFlow or XLA wrote is a view of an xplane, and is read as one. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "load/chrome/chrome.h"
#include "load/views/trace_view.h"

enum { READ_AHEAD = 64 << 10 };

bool chrome_is_view(const struct trace *trace)
{
    for (size_t i = 0; !trace->records.is_kineto && i < trace->records.namings.count; i++)
        if (trace->records.namings.items[i].kind == NAMING_PROCESS &&
            view_knows_process(trace_text(trace, trace->records.namings.items[i].text)))
            return true;
    return false;
}

/* An xplane's event has room for one flow in and one out. */
static void add_flows(const struct trace *trace, uint32_t record, struct arguments *arguments)
{
    for (uint32_t i = idmap_get(&trace->first_flow_end, record); i != NONE; i = trace->flow_ends.items[i].next) {
        const struct flow_end *end = &trace->flow_ends.items[i];

        vec_push(&arguments->list,
                 (struct argument){end->produces ? "_p" : "_c", arena_printf(&arguments->arena, "%" PRIu64, end->id)});
    }
}

static void add_arguments(const struct trace *trace, uint32_t index, struct json_window *window,
                          struct arguments *arguments)
{
    const struct record *record = &trace->records.all.items[index];
    uint32_t ending = idmap_get(&trace->endings, index);
    double value;

    memcpy(&value, &record->link, sizeof value);
    if (record->phase == PHASE_COUNTER)
        vec_push(&arguments->list, (struct argument){trace_text(trace, record->details),
                                                     arena_printf(&arguments->arena, "%.17g", value)});
    else
        chrome_arguments_at(window, record->offset, READ_AHEAD, arguments);
    if (ending != NONE)
        chrome_arguments_at(window, trace->records.all.items[ending].offset, READ_AHEAD, arguments);
    add_flows(trace, index, arguments);
}

static void feed(void *context, struct trace_view *view, bool with_arguments)
{
    const struct trace *trace = context;
    struct json_window window = {.source = &trace->host->source};

    for (size_t i = 0; !with_arguments && i < trace->records.namings.count; i++)
        if (trace->records.namings.items[i].kind == NAMING_PROCESS)
            view_add_process(view, trace_text(trace, trace->records.namings.items[i].text));
    for (uint32_t i = 0; i < trace->records.all.count && !is_cancelled(trace->progress); i++) {
        const struct record *record = &trace->records.all.items[i];
        const char *process = trace_process_name(trace, record->thread),
                   *thread = trace_thread_name(trace, record->thread);
        const char *tid = trace_tid(trace, record->thread);
        struct arguments arguments = {0};
        struct view_event event = {.process = process ? process : trace_text(trace, record->thread),
                                   .thread = thread ? thread : "",
                                   .name = trace_text(trace, record->name),
                                   .span = record_span(record),
                                   .kind = record->phase == PHASE_COUNTER ? VIEW_SAMPLE
                                           : record->phase == PHASE_ASYNC ? VIEW_ASYNC
                                                                          : VIEW_SPAN,
                                   .arguments = &arguments};

        if (!record->phase || record_is_flow(record))
            continue;
        if (!parse_integer(tid, &event.thread_id))
            event.thread_id = (int64_t)(hash_text(tid) >> 33);
        event.span.until_ps -= record->phase == PHASE_OPEN_ENDED;
        if (with_arguments)
            add_arguments(trace, i, &window, &arguments);
        view_add(view, &event);
        arguments_free(&arguments);
    }
    free(window.bytes);
}

bool chrome_read_view(struct trace *trace, struct error *err)
{
    return source_keep(&trace->host->source, err) && view_load(trace->host, feed, trace, trace->progress, err);
}
