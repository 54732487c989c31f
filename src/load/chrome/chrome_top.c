/* The top level of a file: an object with the events among its keys, an array of them, or one on each line. */
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "load/chrome/chrome.h"
#include "model/export_mark.h"

enum { FIRST_LOOK = 64 << 10, MOST_DAMAGED_ENTRIES = 4 };

/* One key of the top-level object. The events are not scanned: the offset is left just inside their bracket. */
static bool next_entry(struct json_window *window, uint64_t *offset, struct slice *key, struct json_value *value)
{
    struct json json;

    for (size_t size = FIRST_LOOK; json_window_view(window, *offset, size, &json); size *= 4) {
        bool parsed = json_key(&json, key) &&
                      (slice_is(*key, "traceEvents") ? json_take(&json, '[') : json_next_value(&json, value));

        if (json_after_space(json.at) < json.end || window->reaches_end) {
            *offset = json_window_offset(window, json.at);
            return parsed;
        }
    }
    return false;
}

/* The same, but past any that are not JSON, which it counts: add_metadata_json() writes its text unchecked. */
static bool next_sound_entry(struct json_window *window, uint64_t *offset, struct slice *key, struct json_value *value,
                             int64_t *damaged)
{
    struct json json;

    for (int tries = 0; tries < MOST_DAMAGED_ENTRIES; tries++) {
        uint64_t start = *offset;

        if (next_entry(window, offset, key, value))
            return true;
        if (!json_window_view(window, start, FIRST_LOOK, &json))
            return false;

        const char *at = json.at + strspn(json.at, ", \t\r\n"), *end = MIN(json.end, json.at + FIRST_LOOK);

        if (*at == '}')
            return false;
        while (at < end && !(*at == ',' && json_key_follows(at, json.end)) && !starts_with(at, "\"ph\""))
            at++;
        if (at >= end || *at != ',')
            return false;
        *offset = json_window_offset(window, at);
        ++*damaged;
    }
    return false;
}

/* Returns the bracket of a document that starts at or after the offset, and leaves the offset after it. */
static char open_document(struct json_window *window, uint64_t *offset)
{
    struct json json;

    if (!json_window_view(window, *offset, FIRST_LOOK, &json))
        return 0;
    json.at += strspn(json.at, ", \t\r\n");
    json.at = json_after_space(json.at + (starts_with(json.at, "\xef\xbb\xbf") ? 3 : 0));
    *offset = json_window_offset(window, json.at) + 1;
    return (char)(*json.at == '{' || *json.at == '[' ? *json.at : 0);
}

/* JSON lines: the first object is itself an event. */
static bool is_phase(struct slice key, const struct json_value *value)
{
    return slice_is(key, "ph") && value->is_string && value->text.length == 1;
}

bool chrome_is_trace(const struct head *head)
{
    struct json_window window = {.source = head->source};
    struct json_value value;
    struct slice key;
    uint64_t offset = 0;
    char bracket = (char)(head_is_json(head) ? open_document(&window, &offset) : 0);
    bool found = bracket == '[' && memmem(window.bytes, window.held.size, "\"ph\"", 4);

    while (bracket == '{' && !found && next_sound_entry(&window, &offset, &key, &value, &(int64_t){0}))
        found = slice_is(key, "traceEvents") || slice_is(key, "deviceProperties") || is_phase(key, &value);
    free(window.bytes);
    return found;
}

static int64_t integer_in(const json_t *object, const char *key)
{
    return json_is_number(json_object_get(object, key)) ? round_capped(json_number_value(json_object_get(object, key)))
                                                        : UNKNOWN;
}

/* A group of one rank sends nothing. vLLM and SGLang make several that each hold the whole job. */
static bool has_subgroups(const json_t *job)
{
    const json_t *groups = json_object_get(job, "pg_config");

    for (size_t i = 0; json_array_size(groups) > 1 && i < json_array_size(groups); i++) {
        int64_t size = integer_in(json_array_get(groups, i), "pg_size");

        if (size != 1 && size != integer_in(job, "world_size"))
            return true;
    }
    return false;
}

static void take_entry(struct trace *trace, struct slice key, const struct json_value *value)
{
    struct host *host = trace->host;

    bool is_wanted = slice_is(key, "deviceProperties") || slice_is(key, "distributedInfo");
    json_t *nested = is_wanted ? json_loadb(value->text.start, value->text.length, 0, NULL) : NULL;

    trace->records.is_kineto |= is_wanted;
    if (slice_is(key, "deviceProperties") && !trace->devices) {
        trace->devices = json_incref(nested);
    } else if (slice_is(key, "distributedInfo")) {
        trace->rank = integer_in(nested, "rank");
        trace->world_size = has_subgroups(nested) ? UNKNOWN : integer_in(nested, "world_size");
        trace->lists_groups = json_array_size(json_object_get(nested, "pg_config")) > 0;
    } else if (slice_is(key, CHROME_EXPORT_DAMAGE) && value->is_string) {
        host_diagnose(host, SEVERITY_WARNING, "damaged-source", 1, DAMAGED_SOURCE);
    } else if (slice_is(key, "baseTimeNanoseconds")) {
        trace->base_ns = json_whole(value->text);
    } else if (slice_is(key, "host_name") && value->is_string) {
        struct builder buffer = {0};
        struct slice name = json_text(value, &buffer);

        trace->machine = intern_text(&host->strings, name.start, name.length);
        free(buffer.text.items);
    } else if (ends_with(intern_text(&host->strings, key.start, key.length), "_version")) {
        host_note_fact(host, intern_text(&host->strings, key.start, key.length),
                       intern_text(&host->strings, value->text.start, value->text.length));
    }
    json_decref(nested);
}

/* Lines have no closing bracket, so they are whole if the last of them is. */
static bool read_lines(struct trace *trace, struct json_window *window, uint64_t start)
{
    bool readable = chrome_scan(trace, start);
    uint64_t size = source_size(window->source);
    struct json tail;

    if (!readable || !json_window_view(window, size - MIN(size, FIRST_LOOK), FIRST_LOOK, &tail))
        return false;
    while (tail.end > tail.at && strchr(", \t\r\n", tail.end[-1]))
        tail.end--;
    trace->records.end = tail.end > tail.at && tail.end[-1] == '}' ? size : trace->records.end;
    return true;
}

/* From just inside its brace. Leaves the offset after it, or at 0 if it has no end. */
static bool read_object(struct trace *trace, struct json_window *window, uint64_t *offset)
{
    uint64_t start = *offset - 1;
    int64_t damaged = 0;
    struct json_value value;
    struct slice key;
    struct json json;

    while (*offset && next_sound_entry(window, offset, &key, &value, &damaged)) {
        if (slice_is(key, "traceEvents")) {
            trace->records.end = 0;
            if (!chrome_scan(trace, *offset))
                return false;
            *offset = trace->records.end;
        } else if (is_phase(key, &value) && !trace->records.end) {
            *offset = 0;
            return read_lines(trace, window, start);
        } else {
            take_entry(trace, key, &value);
        }
    }
    host_diagnose(trace->host, SEVERITY_NOTE, "broken-key", damaged,
                  "values beside the events that are not JSON are skipped");
    *offset = *offset && json_window_view(window, *offset, 1, &json) && *json.at == '}' ? *offset + 1 : 0;
    return true;
}

/* From just inside its brace: a hash of the process that PyTorch says wrote a trace, or 0. That is its machine and its
 * rank, or with no rank the pid of its first event. */
static uint64_t writer_of(struct json_window *window, uint64_t offset)
{
    struct chrome_event first = {0};
    struct json_value value;
    struct slice key;
    struct json json;
    uint64_t writer = 1;
    int64_t rank = UNKNOWN;
    bool is_kineto = false;

    while (next_sound_entry(window, &offset, &key, &value, &(int64_t){0}) && !slice_is(key, "traceEvents")) {
        is_kineto |= slice_is(key, "deviceProperties") || slice_is(key, "distributedInfo");
        if (slice_is(key, "host_name"))
            writer = hash_bytes(value.text.start, value.text.length);
        if (slice_is(key, "distributedInfo")) {
            json_t *info = json_loadb(value.text.start, value.text.length, 0, NULL);

            rank = integer_in(info, "rank");
            json_decref(info);
        }
    }
    if (rank < 0 && json_window_view(window, offset, FIRST_LOOK, &json) && chrome_parse_event(&json, &first))
        writer = hash_mix(writer, hash_bytes(first.pid.text.start, first.pid.text.length));
    free(first.arguments.items);
    return is_kineto ? hash_mix(writer, (uint64_t)rank) : 0;
}

/* Each trace counts from its own base, and the first one's stands. */
static void rebase(struct trace *trace, size_t first_record, int64_t base_ns)
{
    int64_t shift_ns = base_ns >= 0 && trace->base_ns >= 0 ? trace->base_ns - base_ns : 0;

    for (size_t i = first_record; shift_ns && i < trace->records.all.count; i++)
        if (trace->records.all.items[i].start)
            trace->records.all.items[i].start = add_capped(trace->records.all.items[i].start, shift_ns);
    trace->base_ns = base_ns;
}

enum { PART_SHIFT = 40 };

/* A launch may be in one part and its kernel in the next. But if a part's launches repeat a correlation, it counts
 * them afresh, and its own are kept apart. */
static void part_correlations(struct trace *trace, size_t first_record, uint64_t part)
{
    struct record *records = trace->records.all.items;
    struct idmap earlier = {0};
    bool collide = false;

    for (size_t i = 0; i < trace->records.all.count && !collide; i++) {
        if (records[i].category != CATEGORY_RUNTIME || !records[i].link)
            continue;
        if (i < first_record)
            idmap_put(&earlier, records[i].link, 0);
        else
            collide = idmap_get(&earlier, records[i].link) != NONE;
    }
    for (size_t i = first_record; collide && i < trace->records.all.count; i++)
        if (records[i].link && (records[i].category == CATEGORY_RUNTIME || record_is_device_work(&records[i])))
            records[i].link ^= part << PART_SHIFT;
    idmap_free(&earlier);
}

static void report_rest(struct host *host, struct json_window *window, uint64_t offset)
{
    struct json json;

    if (json_window_view(window, offset, 1, &json) && *json.at)
        host_diagnose(host, SEVERITY_WARNING, "trailing-text", 1,
                      arena_printf(&host->arena,
                                   "%s goes on after the trace's end, from byte %" PRIu64
                                   ", and that is left out; two processes may have written to one path",
                                   base_name(host->path), offset));
}

/* Goes on through the traces that the same process wrote. */
bool chrome_read_top_level(struct trace *trace, struct reading *in)
{
    struct json_window window = {.source = &trace->host->source};
    uint64_t offset = in->start;
    bool is_array = open_document(&window, &offset) == '[';
    uint64_t writer = is_array ? 0 : writer_of(&window, offset);
    bool readable = is_array ? chrome_scan(trace, offset) : read_object(trace, &window, &offset);

    offset = is_array ? trace->records.end : offset;
    for (uint64_t part = 1; readable && offset && !in->next_start; part++) {
        size_t known = trace->records.all.count;
        int64_t base_ns = trace->base_ns;

        if (!open_document(&window, &offset)) {
            report_rest(trace->host, &window, offset - 1);
            break;
        }
        if (writer && writer_of(&window, offset) == writer)
            readable = read_object(trace, &window, &offset);
        else
            in->next_start = offset - 1;
        rebase(trace, known, base_ns);
        part_correlations(trace, known, part);
    }
    free(window.bytes);
    return source_settle(&trace->host->source, &(struct error){0}) && readable;
}
