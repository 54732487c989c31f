/* The top level of a trace, and the order of a load: scan, put in order, then make tracks. */
#include "load/chrome/chrome.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

enum { FIRST_LOOK = 64 << 10 };

/* One key of the top-level object. The events are not scanned: the offset is left just inside their bracket. */
static bool next_entry(struct json_window *window, uint64_t *offset, struct slice *key, struct json_value *value)
{
    struct json json;

    for (size_t size = FIRST_LOOK; json_window_view(window, *offset, size, &json); size *= 4) {
        bool parsed = json_key(&json, key) &&
                      (slice_is(*key, "traceEvents") ? json_take(&json, '[') : json_next_value(&json, value));

        if (json_after_space(json.at) < json.end || json_window_reaches_end(window)) {
            *offset = json_window_offset(window, json.at);
            return parsed;
        }
    }
    return false;
}

/* Returns the bracket, and leaves the offset after it. */
static char open_top_level(struct json_window *window, uint64_t *offset)
{
    struct json json;

    if (!json_window_view(window, 0, FIRST_LOOK, &json))
        return 0;
    json.at = json_after_space(json.at + (starts_with(json.at, "\xef\xbb\xbf") ? 3 : 0));
    *offset = json_window_offset(window, json.at) + 1;
    return *json.at;
}

static bool is_trace(const struct head *head)
{
    struct json_window window = {.source = head->source};
    struct json_value value;
    struct slice key;
    uint64_t offset = 1;
    char bracket = head_is_json(head) ? open_top_level(&window, &offset) : 0;
    bool found = bracket == '[' && memmem(window.bytes, window.held.size, "\"ph\"", 4);

    while (bracket == '{' && !found && next_entry(&window, &offset, &key, &value))
        found = slice_is(key, "traceEvents") || slice_is(key, "deviceProperties");
    free(window.bytes);
    return found;
}

static bool starts_array(const struct head *head)
{
    return head_is_json(head) && head->bytes[strcspn(head->bytes, "[{")] == '[';
}

static int64_t integer_in(const json_t *object, const char *key)
{
    return json_is_integer(json_object_get(object, key)) ? json_integer_value(json_object_get(object, key)) : UNKNOWN;
}

static void take_entry(struct trace *trace, struct slice key, const struct json_value *value, const char **machine)
{
    struct host *host = trace->host;

    bool is_wanted = slice_is(key, "deviceProperties") || slice_is(key, "distributedInfo");
    json_t *nested = is_wanted ? json_loadb(value->text.start, value->text.length, 0, NULL) : NULL;

    trace->records.is_kineto |= is_wanted;
    if (slice_is(key, "deviceProperties") && !trace->devices) {
        trace->devices = json_incref(nested);
    } else if (slice_is(key, "distributedInfo")) {
        trace->rank = integer_in(nested, "rank");
        trace->world_size =
            json_array_size(json_object_get(nested, "pg_config")) > 1 ? UNKNOWN : integer_in(nested, "world_size");
    } else if (slice_is(key, "baseTimeNanoseconds")) {
        trace->base_ns = json_whole(value->text);
    } else if (slice_is(key, "host_name") && value->is_string) {
        struct builder buffer = {0};
        struct slice name = json_text(value, &buffer);

        *machine = intern_text(&host->strings, name.start, name.length);
        free(buffer.text.items);
    } else if (ends_with(intern_text(&host->strings, key.start, key.length), "_version")) {
        host_note_fact(host, intern_text(&host->strings, key.start, key.length),
                       intern_text(&host->strings, value->text.start, value->text.length));
    }
    json_decref(nested);
}

static bool read_top_level(struct trace *trace)
{
    struct json_window window = {.source = &trace->host->source};
    struct json_value value;
    struct slice key;
    const char *machine = "";
    uint64_t offset = 0;
    bool is_array = open_top_level(&window, &offset) == '[', readable = !is_array || chrome_scan(trace, offset);

    while (!is_array && readable && offset && next_entry(&window, &offset, &key, &value)) {
        if (!slice_is(key, "traceEvents")) {
            take_entry(trace, key, &value, &machine);
            continue;
        }
        trace->records.end = 0;
        readable = chrome_scan(trace, offset);
        offset = trace->records.end;
    }
    if (trace->rank >= 0)
        trace->host->name =
            arena_printf(&trace->host->arena, "%s%srank %" PRId64, machine, *machine ? " " : "", trace->rank);
    else if (*machine)
        trace->host->name = machine;
    free(window.bytes);
    return readable;
}

static void take_names(struct trace *trace)
{
    for (size_t i = 0; i < trace->records.namings.count; i++) {
        const struct naming *naming = &trace->records.namings.items[i];

        idmap_put(naming->of_process ? &trace->process_names : &trace->thread_names,
                  naming->of_process ? hash_text(trace_text(trace, naming->thread)) : naming->thread, naming->text);
    }
}

const char *trace_thread_name(const struct trace *trace, uint32_t thread)
{
    uint32_t text = idmap_get(&trace->thread_names, thread);

    return text != NONE ? trace_text(trace, text) : NULL;
}

const char *trace_process_name(const struct trace *trace, uint32_t thread)
{
    uint32_t text = idmap_get(&trace->process_names, hash_text(trace_text(trace, thread)));

    return text != NONE ? trace_text(trace, text) : NULL;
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

static void report_repairs(const struct trace *trace)
{
    const struct records *records = &trace->records;
    struct host *host = trace->host;

    host_diagnose(host, SEVERITY_WARNING, "cut-off", !records->end || host->source.cut_off,
                  arena_printf(&host->arena, "%s is cut off; showing its complete events", base_name(host->path)));
    host_diagnose(host, SEVERITY_WARNING, "broken-event", records->skipped,
                  arena_printf(&host->arena,
                               "events that are not JSON are left out; the first is at byte %" PRIu64 " of %s",
                               records->first_skipped_at, base_name(host->path)));
    host_diagnose(host, SEVERITY_NOTE, "bare-quote", records->repaired,
                  "quotes inside strings were not escaped, and are taken as text");
    host_diagnose(host, SEVERITY_WARNING, "untimed", records->untimed,
                  "events with no time, or with one far from all the others, are left out");
}

static void trace_free(struct trace *trace)
{
    records_free(&trace->records);
    idmap_free(&trace->thread_names);
    idmap_free(&trace->process_names);
    idmap_free(&trace->endings);
    idmap_free(&trace->first_flow_end);
    free(trace->order);
    free(trace->parents);
    free(trace->flow_ends.items);
    json_decref(trace->devices);
}

static bool read_trace(struct reading *in, struct error *err)
{
    struct trace trace = {
        .host = in->host, .progress = in->progress, .base_ns = UNKNOWN, .rank = UNKNOWN, .world_size = UNKNOWN};
    bool ok = (read_top_level(&trace) || error_set(err, ERROR_IO, "cannot be read to its end")) &&
              (!is_cancelled(in->progress) || error_set(err, ERROR_IO, "cancelled"));

    if (ok && !trace.records.all.count && !trace.records.namings.count && (trace.records.skipped || !trace.records.end))
        ok = error_set(err, ERROR_IO,
                       trace.records.skipped ? "JSON, but not a list of trace events"
                                             : "cut off before its first event");
    if (ok) {
        take_names(&trace);
        chrome_order(&trace);
        report_repairs(&trace);
    }
    if (ok && chrome_is_view(&trace))
        ok = chrome_read_view(&trace, err);
    else if (ok)
        chrome_make_tracks(&trace);
    trace_free(&trace);
    return ok;
}

const struct reader chrome_format = {
    .name = "json",
    .yields = YIELDS_EVENTS,
    .rank = RANK_EVENTS,
    .suffixes = "pt.trace.json trace.json",
    .shared_suffixes = "json",
    .recognises = is_trace,
    .resembles = starts_array,
    .read = read_trace,
};
