#include "load/views/trace_proto.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"
#include "base/text.h"
#include "base/wire_out.h"
#include "load/common/sorted_table.h"
#include "load/views/trace_view.h"
#include "model/export_mark.h"
#include "proto/trace.pb-c.h"

enum { FLOW_START = 1, FLOW_MIDDLE, FLOW_END };
enum { TYPE_ASYNC = 3, TYPE_COUNTER };

struct stored_event {
    struct wire bytes, more; /* more: its entry in the table of arguments */
    int64_t start_ps;        /* from its key; UNKNOWN if it has none */
};

struct trace_reader {
    struct host *host;
    const Trace__Trace *trace;
    struct idmap devices, resources, names; /* to indices; a resource's is within its device */
    VEC(struct stored_event) events;
    struct arena arena;
    int64_t origin_ps;
    bool is_damaged;
};

struct decoded {
    uint64_t device, resource, flow, flow_entry, type;
    bool has_resource, has_flow, is_xprofs;
    uint64_t times[2][2]; /* start and duration: in 9 and 10, and in 6 and 7 */
    const char *name;
    struct arguments arguments;
};

static const char *text_of(struct decoded *event, const struct wire_field *field)
{
    return arena_text(&event->arguments.arena, (const char *)field->bytes, field->value);
}

static const char *named(const struct trace_reader *in, uint64_t key)
{
    uint32_t index = idmap_get(&in->names, key);

    return index != NONE ? in->trace->name_table[index]->value : "(unnamed)";
}

static void add_number(struct decoded *event, const char *name, uint64_t value)
{
    vec_push(&event->arguments.list, (struct argument){name, arena_printf(&event->arguments.arena, "%" PRIu64, value)});
}

/* The two have a name in field 1 and text in field 2; XProf's may have a number instead. */
static void add_argument(const struct trace_reader *in, struct decoded *event, struct wire wire)
{
    struct argument argument = {"", ""};
    struct arena *arena = &event->arguments.arena;
    double real;

    for (struct wire_field field; wire_next(&wire, &field);) {
        memcpy(&real, &field.value, sizeof real);
        if (field.tag == TAG(1, BYTES))
            argument.name = text_of(event, &field);
        else
            argument.value = field.tag == TAG(2, BYTES)     ? text_of(event, &field)
                             : field.tag == TAG(3, VARINT)  ? arena_printf(arena, "%" PRIu64, field.value)
                             : field.tag == TAG(4, FIXED64) ? arena_printf(arena, "%.17g", real)
                             : field.tag == TAG(5, VARINT)  ? arena_printf(arena, "%" PRId64, (int64_t)field.value)
                             : field.tag == TAG(6, FIXED64) ? named(in, field.value)
                                                            : argument.value;
    }
    vec_push(&event->arguments.list, argument);
}

static void add_raw_data(const struct trace_reader *in, struct decoded *event, struct wire wire)
{
    static const char *const dma[] = {
        [1] = "start_time_cycles", "end_time_cycles", [4] = "kilobytes", "mesh_chip_id", "dma_address",
        [8] = "multicast",         "segmented",       [11] = "core_id"};

    for (struct wire_field kind, field; wire_next(&wire, &kind);) {
        for (struct wire inside = wire_inside(&kind); (kind.tag & 7) == WIRE_BYTES && wire_next(&inside, &field);) {
            if (kind.tag == TAG(2, BYTES) && field.tag == TAG(1, BYTES))
                add_argument(in, event, wire_inside(&field));
            else if (kind.tag == TAG(1, BYTES) && (field.tag & 7) == WIRE_VARINT && field.tag >> 3 < COUNT(dma) &&
                     dma[field.tag >> 3])
                add_number(event, dma[field.tag >> 3], field.value);
        }
    }
}

/* Fields 9 and 10 are times in one and a flow in the other, so the fields that only XProf's has decide. */
static bool decode(const struct trace_reader *in, struct wire wire, struct decoded *event, bool with_arguments)
{
    for (struct wire_field field; wire_next(&wire, &field);) {
        uint64_t number = field.tag >> 3;

        event->is_xprofs |= (number >= 5 && number <= 8) || number >= 12 || field.tag == TAG(11, VARINT);
        event->has_resource |= field.tag == TAG(2, VARINT);
        event->has_flow |= field.tag == TAG(9, VARINT);
        if (field.tag == TAG(1, VARINT))
            event->device = field.value;
        else if (field.tag == TAG(2, VARINT))
            event->resource = field.value;
        else if (field.tag == TAG(3, BYTES) || field.tag == TAG(12, FIXED64))
            event->name = number == 3 ? text_of(event, &field) : named(in, field.value);
        else if ((field.tag & 7) == WIRE_VARINT && (number == 6 || number == 7 || number == 9 || number == 10))
            event->times[number < 9][(number % 3)] = field.value;
        else if (field.tag == TAG(14, VARINT))
            event->type = field.value;
        else if (with_arguments && field.tag == TAG(5, VARINT) && (int64_t)field.value >= 0)
            add_number(event, "group_id", field.value);
        else if (with_arguments && field.tag == TAG(8, BYTES))
            add_raw_data(in, event, wire_inside(&field));
        else if (with_arguments && field.tag == TAG(11, BYTES))
            add_argument(in, event, wire_inside(&field));
    }
    event->flow = event->times[0][0];
    event->flow_entry = event->times[0][1];
    return !wire.bad;
}

static void name_place(const struct trace_reader *in, const struct decoded *event, struct view_event *out,
                       struct arena *arena)
{
    uint32_t device = idmap_get(&in->devices, event->device);
    uint32_t resource = idmap_get(&in->resources, hash_mix(event->device + 1, event->resource));
    const Trace__Trace__Device *known = device != NONE ? in->trace->devices[device]->value : NULL;

    out->process = known && *known->name ? known->name : arena_printf(arena, "Device %" PRIu64, event->device);
    out->thread = known && resource < known->n_resources && known->resources[resource]->value && out->kind == VIEW_SPAN
                      ? known->resources[resource]->value->name
                      : "";
    out->thread_id = (int64_t)event->resource;
}

static struct view_event as_viewed(const struct trace_reader *in, const struct stored_event *stored,
                                   struct decoded *event)
{
    bool is_xprofs = event->is_xprofs || stored->start_ps != UNKNOWN;
    int64_t start_ps =
        stored->start_ps != UNKNOWN ? stored->start_ps : (int64_t)(event->times[is_xprofs][0] & INT64_MAX);
    struct view_event out = {.name = event->name, .arguments = &event->arguments};

    start_ps = MIN(start_ps - in->origin_ps, TIME_LIMIT);
    out.span = (struct range){start_ps, start_ps + (int64_t)MIN(event->times[is_xprofs][1], TIME_LIMIT)};
    if (is_xprofs && (event->type >= TYPE_ASYNC || !event->has_resource))
        out.kind = event->type == TYPE_COUNTER || (!event->type && !event->has_flow) ? VIEW_SAMPLE : VIEW_ASYNC;
    if (is_xprofs && out.kind == VIEW_SPAN && event->flow_entry && event->flow_entry != FLOW_END)
        add_number(event, "_p", event->flow);
    if (is_xprofs && out.kind == VIEW_SPAN && event->flow_entry > FLOW_START)
        add_number(event, "_c", event->flow);
    name_place(in, event, &out, &event->arguments.arena);
    return out;
}

struct async_ends {
    struct idmap by_flow;
    VEC(int64_t) times;
};

/* An asynchronous span may be stored as a start and an end, in any order. */
static struct async_ends find_async_ends(const struct trace_reader *in)
{
    struct async_ends ends = {0};

    for (size_t i = 0; i < in->events.count; i++) {
        struct decoded event = {.name = ""};

        decode(in, in->events.items[i].bytes, &event, false);

        struct view_event viewed = as_viewed(in, &in->events.items[i], &event);

        if (viewed.kind == VIEW_ASYNC && event.flow_entry == FLOW_END) {
            idmap_put(&ends.by_flow, event.flow, (uint32_t)ends.times.count);
            vec_push(&ends.times, viewed.span.until_ps);
        }
        arguments_free(&event.arguments);
    }
    return ends;
}

static void feed(void *context, struct trace_view *view, bool with_arguments)
{
    struct trace_reader *in = context;
    struct async_ends ends = with_arguments ? find_async_ends(in) : (struct async_ends){0};

    for (size_t i = 0; i < in->trace->n_devices; i++)
        if (in->trace->devices[i]->value)
            view_add_process(view, in->trace->devices[i]->value->name);
    for (size_t i = 0; i < in->events.count; i++) {
        struct decoded event = {.name = ""};

        in->is_damaged |= !decode(in, in->events.items[i].bytes, &event, with_arguments) ||
                          !decode(in, in->events.items[i].more, &event, with_arguments);

        struct view_event viewed = as_viewed(in, &in->events.items[i], &event);
        uint32_t end = idmap_get(&ends.by_flow, event.flow);

        if (viewed.kind == VIEW_ASYNC && event.flow_entry == FLOW_START)
            viewed.span.until_ps = end < ends.times.count ? ends.times.items[end] : viewed.span.from_ps - 1;
        if (viewed.kind != VIEW_ASYNC || event.flow_entry != FLOW_END)
            view_add(view, &viewed);
        arguments_free(&event.arguments);
    }
    idmap_free(&ends.by_flow);
    free(ends.times.items);
}

static void index_trace(struct trace_reader *in)
{
    const Trace__Trace *trace = in->trace;

    for (uint32_t i = 0; i < trace->n_name_table; i++)
        idmap_put(&in->names, trace->name_table[i]->key, i);
    for (uint32_t i = 0; i < trace->n_devices; i++) {
        const Trace__Trace__Device *device = trace->devices[i]->value;

        idmap_put(&in->devices, trace->devices[i]->key, i);
        for (uint32_t j = 0; device && j < device->n_resources; j++)
            idmap_put(&in->resources, hash_mix(trace->devices[i]->key + 1, device->resources[j]->key), j);
    }
    if (trace->n_tasks && trace->tasks[0]->value) {
        host_note_fact(in->host, "command_line", trace->tasks[0]->value->command_line);
        host_note_fact(in->host, "build_target", trace->tasks[0]->value->build_target);
        host_note_fact(in->host, "task_address", trace->tasks[0]->value->task_address);
    }
    if (trace->num_events > in->events.count)
        host_diagnose(in->host, SEVERITY_WARNING, "dropped-events",
                      (int64_t)((trace->num_events - in->events.count) & INT64_MAX),
                      "the trace counts more events than it holds");
}

/* Returns whether it is still going well, and frees the reader. */
static bool finish(struct trace_reader *in, bool ok, struct wire trace, struct progress *progress, struct error *err)
{
    in->trace =
        ok ? message_decode(&trace__trace__descriptor, trace.at, (size_t)(trace.end - trace.at), &in->arena) : NULL;
    if (ok && !in->trace)
        ok = error_set(err, ERROR_IO, "its list of devices is damaged");
    if (ok) {
        index_trace(in);
        ok = view_load(in->host, feed, in, progress, err) &&
             (!in->is_damaged || error_set(err, ERROR_IO, "some of its events are damaged"));
    }
    idmap_free(&in->devices);
    idmap_free(&in->resources);
    idmap_free(&in->names);
    free(in->events.items);
    arena_free(&in->arena);
    return ok;
}

static bool read_file(struct reading *file, struct error *err)
{
    struct host *host = file->host;
    struct trace_reader in = {.host = host};
    struct wire wire = source_whole(&host->source, &in.arena);
    struct wire_out rest = {0};
    struct wire_field field;

    for (const uint8_t *start = wire.at; wire_next(&wire, &field); start = wire.at) {
        if (field.tag == TAG(4, BYTES))
            vec_push(&in.events, (struct stored_event){wire_inside(&field), {0}, UNKNOWN});
        else
            wire_put_raw(&rest, start, (size_t)(wire.at - start));
    }
    arena_adopt(&in.arena, rest.items);
    host_diagnose(host, SEVERITY_WARNING, "cut-off", wire.bad || host->source.cut_off,
                  arena_printf(&host->arena, "%s is cut off; showing its complete events", base_name(host->path)));

    bool ok =
        in.events.count || error_set(err, ERROR_IO, "a Trace with no events; XProf keeps those in an .SSTABLE file");

    return finish(&in, ok, (struct wire){rest.items, rest.items ? rest.items + rest.count : NULL, false},
                  file->progress, err);
}

static bool is_event_key(const struct table_entry *entry)
{
    return entry->key_size == 10 || entry->key_size == 11;
}

static void join_arguments(struct trace_reader *in, const struct table_entries *events, struct progress *progress)
{
    const char *path = in->host->path;
    size_t stem = strlen(path) - (ends_with(path, ".SSTABLE") ? strlen(".SSTABLE") : 0), at = 0;
    struct table_entries more = {0};
    struct source source = {.fd = -1};
    struct error err;

    path = arena_printf(&in->arena, "%.*s.metadata.SSTABLE", (int)stem, path);
    if (access(path, F_OK) != 0)
        host_diagnose(
            in->host, SEVERITY_NOTE, "no-arguments", 1,
            "there is no .metadata.SSTABLE beside it, so events may lack their arguments, and ops their costs");
    else if (!source_open(&source, path, progress, &err) || !sorted_table_read(&source, &more, &in->arena, &err))
        host_diagnose(in->host, SEVERITY_WARNING, "no-arguments", 1,
                      arena_printf(&in->arena, "%s: %s", path, err.message));
    for (size_t i = 0, event = 0; i < events->all.count; event += is_event_key(&events->all.items[i++])) {
        const struct table_entry *own = &events->all.items[i];

        while (at < more.all.count && memcmp(more.all.items[at].key, own->key, sizeof own->key) < 0)
            at++;
        if (is_event_key(own) && at < more.all.count && memcmp(more.all.items[at].key, own->key, sizeof own->key) == 0)
            in->events.items[event].more = more.all.items[at].value;
    }
    source_close(&source);
    free(more.all.items);
}

static bool read_table(struct reading *file, struct error *err)
{
    struct host *host = file->host;
    struct trace_reader in = {.host = host};
    struct table_entries entries = {0};
    struct wire trace = {0};
    bool ok = sorted_table_read(&host->source, &entries, &in.arena, err);

    for (const struct table_entry *entry = entries.all.items;
         ok && entry && entry < entries.all.items + entries.all.count; entry++) {
        uint64_t start_ps;

        memcpy(&start_ps, entry->key + 1, sizeof start_ps);
        if (is_event_key(entry))
            vec_push(&in.events, (struct stored_event){entry->value, {0}, (int64_t)(be64toh(start_ps) & INT64_MAX)});
        else if (is_one_of((const char *)entry->key, "trace /trace"))
            trace = entry->value;
    }
    if (ok && !trace.at)
        ok = error_set(err, ERROR_IO,
                       "a table of arguments or a search index, with no events; open the .SSTABLE that it belongs to");
    if (ok)
        join_arguments(&in, &entries, file->progress);
    free(entries.all.items);
    return finish(&in, ok, trace, file->progress, err);
}

enum mapped what_head_maps(const struct head *head)
{
    struct wire entry;
    struct wire_field field;

    if (head_first_field(head, &entry) != TAG(1, BYTES) || !wire_header(&entry, &field) ||
        (field.tag == TAG(1, VARINT) && !wire_header(&entry, &field)) || field.tag != TAG(2, BYTES))
        return MAPS_NOTHING;
    entry.end = entry.at + MIN(field.value, (uint64_t)(entry.end - entry.at));
    /* A plane has its name here. */
    if (entry.at == entry.end || *entry.at >= ' ')
        return MAPS_NOTHING;
    while (wire_next(&entry, &field))
        if (field.tag >> 3 > 3 || field.tag == TAG(2, BYTES))
            return MAPS_NODES;
    return MAPS_DEVICES;
}

/* Field 4 of an XSpace is a host's name; of a Trace, an event. */
static bool resembles_trace(const struct head *head)
{
    struct wire first;

    if (starts_as_xplane_export(head->bytes, head->size))
        return false;
    return (head_first_field(head, &first) == TAG(4, BYTES) && first.at < first.end && *first.at < ' ') ||
           what_head_maps(head) == MAPS_DEVICES;
}

static bool is_table(const struct head *head)
{
    return is_sorted_table(head->source);
}

const struct reader trace_file_format = {
    .name = "trace",
    .yields = YIELDS_EVENTS,
    .rank = RANK_EVENTS,
    .suffixes = "trace",
    .resembles = resembles_trace,
    .read = read_file,
};

const struct reader trace_table_format = {
    .name = "table",
    .yields = YIELDS_EVENTS,
    .rank = RANK_EVENTS,
    .suffixes = "SSTABLE tracetable",
    .by_products = "metadata.SSTABLE trie.SSTABLE",
    .recognises = is_table,
    .read = read_table,
};
