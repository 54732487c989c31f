/* The order of a load: scan, put in order, then make tracks. */
#include "load/chrome/chrome.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

static void take_names(struct trace *trace)
{
    for (size_t i = 0; i < trace->records.namings.count; i++) {
        const struct naming *naming = &trace->records.namings.items[i];

        idmap_put(&trace->names[naming->kind],
                  naming->kind == NAMING_THREAD ? naming->thread : hash_text(trace_text(trace, naming->thread)),
                  naming->text);
    }
}

static const char *name_of(const struct trace *trace, enum naming_kind kind, uint64_t key)
{
    uint32_t text = idmap_get(&trace->names[kind], key);

    return text != NONE ? trace_text(trace, text) : NULL;
}

const char *trace_thread_name(const struct trace *trace, uint32_t thread)
{
    return name_of(trace, NAMING_THREAD, thread);
}

const char *trace_process_name(const struct trace *trace, uint32_t thread)
{
    return name_of(trace, NAMING_PROCESS, hash_text(trace_text(trace, thread)));
}

const char *trace_process_label(const struct trace *trace, uint32_t thread)
{
    return name_of(trace, NAMING_LABEL, hash_text(trace_text(trace, thread)));
}

const char *record_detail(const struct trace *trace, const struct record *record, const char *key)
{
    if (record->details == NONE || record->category == CATEGORY_MEMORY || record->category == CATEGORY_COPY ||
        record->phase == PHASE_COUNTER)
        return NULL;

    const struct interned *details = &trace->records.texts.all.items[record->details];

    for (const char *at = details->bytes, *end = at + details->length; at < end;) {
        const char *value = at + strlen(at) + 1;

        if (value < end && equals(at, key))
            return value;
        at = value < end ? value + strlen(value) + 1 : end;
    }
    return NULL;
}

static void report_repairs(const struct trace *trace, bool is_last)
{
    const struct records *records = &trace->records;
    struct host *host = trace->host;

    host_diagnose(host, SEVERITY_WARNING, "cut-off", !records->end || (is_last && host->source.cut_off),
                  arena_printf(&host->arena, "%s is cut off; showing its complete events", base_name(host->path)));
    host_diagnose(host, SEVERITY_WARNING, "broken-event", records->skipped,
                  arena_printf(&host->arena,
                               "events that are not JSON are left out; the first is at byte %" PRIu64 " of %s",
                               records->first_skipped_at, base_name(host->path)));
    host_diagnose(host, SEVERITY_NOTE, "bare-quote", records->repaired,
                  "quotes inside strings were not escaped, and are taken as text");
    host_diagnose(host, SEVERITY_WARNING, "broken-argument", records->broken_arguments,
                  "arguments that are not JSON are left out of their events");
}

struct trace trace_blank(struct host *host, struct progress *progress)
{
    return (struct trace){
        .host = host, .progress = progress, .machine = "", .base_ns = UNKNOWN, .rank = UNKNOWN, .world_size = UNKNOWN};
}

void trace_free(struct trace *trace)
{
    records_free(&trace->records);
    for (size_t kind = 0; kind < NAMING_KINDS; kind++)
        idmap_free(&trace->names[kind]);
    idmap_free(&trace->endings);
    idmap_free(&trace->first_flow_end);
    free(trace->order);
    free(trace->parents);
    free(trace->flow_ends.items);
    free(trace->syncs.items);
    idmap_free(&trace->captured);
    json_decref(trace->devices);
}

static void name_host(const struct trace *trace)
{
    if (trace->rank >= 0)
        trace->host->name = arena_printf(&trace->host->arena, "%s%srank %" PRId64, trace->machine,
                                         *trace->machine ? " " : "", trace->rank);
    else if (*trace->machine)
        trace->host->name = host_text(trace->host, trace->machine);
}

static bool fill_host(struct trace *trace, struct error *err)
{
    name_host(trace);
    take_names(trace);
    chrome_order(trace);
    if (chrome_is_view(trace))
        return chrome_read_view(trace, err);
    chrome_make_tracks(trace);
    return true;
}

static bool read_trace(struct reading *in, struct error *err)
{
    struct trace trace = trace_blank(in->host, in->progress);
    bool ok = (chrome_read_top_level(&trace, in) || error_set(err, ERROR_IO, "cannot be read to its end")) &&
              (!is_cancelled(in->progress) || error_set(err, ERROR_IO, "cancelled"));

    if (ok && !trace.records.all.count && !trace.records.namings.count && (trace.records.skipped || !trace.records.end))
        ok = error_set(err, ERROR_IO,
                       trace.records.skipped || in->start ? "JSON, but not a list of trace events"
                                                          : "cut off before its first event");
    if (ok)
        report_repairs(&trace, !in->next_start);

    struct traces others = ok ? chrome_split_ranks(&trace, in) : (struct traces){0};

    ok = ok && fill_host(&trace, err);
    trace_free(&trace);
    for (size_t i = 0; i < others.all.count; i++) {
        ok = ok && fill_host(&others.all.items[i], err);
        trace_free(&others.all.items[i]);
    }
    free(others.all.items);
    return ok;
}

static bool starts_array(const struct head *head)
{
    return head_is_json(head) && head->bytes[strcspn(head->bytes, "[{")] == '[';
}

const struct reader chrome_format = {
    .name = "json",
    .yields = YIELDS_EVENTS,
    .rank = RANK_EVENTS,
    .suffixes = "pt.trace.json trace.json",
    .shared_suffixes = "json jsonl ndjson",
    .recognises = chrome_is_trace,
    .resembles = starts_array,
    .read = read_trace,
};
