/* Allocator events, as snapshots. These are large, so they stay in the file until they are asked for. */
#include "base/order.h"
#include "load/xplane/xplane_event.h"
#include "names/memory/buffers.h"

static enum stat_id allocator_stat(const struct known_stats *stats)
{
    return has_stat(stats, STAT_ALLOCATOR) ? STAT_ALLOCATOR : STAT_DEVICE_ORDINAL;
}

static uint64_t known_bytes(const struct event_reader *in, enum stat_id id)
{
    uint64_t bytes = bits(in, id);

    return bytes < TIME_LIMIT ? bytes : 0;
}

/* As find_peak() chooses: the last allocation that reaches the most, or else the first release. */
static bool is_higher(struct peak_event next, struct peak_event peak)
{
    if (next.used_bytes != peak.used_bytes)
        return next.used_bytes > peak.used_bytes;
    if (next.frees != peak.frees)
        return peak.frees;
    return next.frees == (next.at_ps < peak.at_ps);
}

void xplane_note_snapshot(struct event_reader *in)
{
    enum stat_id name = allocator_stat(&in->stats);
    struct line *line = in->line;

    if (!has(in, name) || bits(in, STAT_HEAP_BYTES) >= TIME_LIMIT)
        return;

    struct peak_event event = {known_bytes(in, STAT_HEAP_BYTES) + known_bytes(in, STAT_STACK_BYTES), in->raw.start_ps,
                               in->kind == EVENT_RELEASE};
    uint64_t key = field_hash(in->stats.fields[name]), offset = line->bytes.offset + in->locator;
    uint32_t allocator = idmap_get(&in->peak_by_allocator, key);

    vec_push(&line->snapshots, offset);
    if (allocator == NONE) {
        idmap_put(&in->peak_by_allocator, key, (uint32_t)in->peaks.count);
        vec_push(&in->peaks, event);
        vec_push(&line->peaks, offset);
    } else if (is_higher(event, in->peaks.items[allocator])) {
        in->peaks.items[allocator] = event;
        line->peaks.items[allocator] = offset;
    }
}

static const char *type_name(uint64_t type)
{
    static const char *const names[] = {
        NULL,        "float",  "double",     "int32",  "uint8",    "int16",   "int8",     "string",
        "complex64", "int64",  "bool",       "qint8",  "quint8",   "qint32",  "bfloat16", "qint16",
        "quint16",   "uint16", "complex128", "half",   "resource", "variant", "uint32",   "uint64",
        "float8",    "float8", "float8",     "float8", "float8",   "int4",    "uint4"};

    /* A reference to a type is 100 more. */
    return type % 100 < COUNT(names) ? names[type % 100] : NULL;
}

struct allocator_event {
    const struct plane *plane;
    struct intern strings;
    struct event_fields fields;
    struct known_stats stats;
};

static uint64_t bits_of(const struct allocator_event *event, enum stat_id id)
{
    return stat_bits(event->plane, &event->stats, id);
}

static int64_t amount(const struct allocator_event *event, enum stat_id id)
{
    int64_t value = (int64_t)bits_of(event, id);

    return has_stat(&event->stats, id) && value >= 0 && value < TIME_LIMIT ? value : UNKNOWN;
}

static const char *text(struct allocator_event *event, enum stat_id id)
{
    const char *value = stat_text(event->plane, &event->stats, id, &event->strings);

    return *value && !equals(value, "(null)") && !equals(value, "dummy") ? value : NULL;
}

static uint8_t role_named(const char *name)
{
    for (size_t role = 0; name && role < BUFFER_ROLES; role++)
        if (equals(name, buffer_role_names[role]))
            return (uint8_t)role;
    return BUFFER_UNKNOWN;
}

static struct snapshot snapshot_of(struct allocator_event *event, int64_t shift_ps)
{
    const char *allocator = text(event, allocator_stat(&event->stats));
    uint32_t label = idmap_get(&event->plane->event_by_id, event->fields.metadata_id);

    return (struct snapshot){
        .at_ps = CLAMP((int64_t)event->fields.offset_ps, -TIME_LIMIT / 4, TIME_LIMIT / 4) + shift_ps,
        /* One name has one address, however the file gives it. */
        .allocator = allocator ? intern_text(&event->strings, allocator, strlen(allocator)) : NULL,
        .heap_bytes = amount(event, STAT_HEAP_BYTES),
        .stack_bytes = MAX(amount(event, STAT_STACK_BYTES), 0),
        .free_bytes = amount(event, STAT_FREE_BYTES),
        .lifetime_peak_bytes = amount(event, STAT_LIFETIME_PEAK),
        .fragmentation_share = stat_real(&event->stats, STAT_FRAGMENTATION),
        .frees = label != NONE && event->plane->event_kinds.items[label] == EVENT_RELEASE,
        .address = bits_of(event, STAT_ADDRESS),
        .bytes = amount(event, STAT_GRANTED),
        .requested_bytes = amount(event, STAT_REQUESTED),
        .owner = text(event, STAT_TF_OP),
        .region = text(event, STAT_REGION),
        .type = type_name(bits_of(event, STAT_DATA_TYPE)),
        .shape = text(event, STAT_SHAPE),
        .stack = text(event, STAT_STACK),
        .role = role_named(text(event, STAT_ROLE)),
    };
}

static void read_line(const struct host *host, const struct snapshot_line *line, bool only_peaks,
                      struct allocator_event *event, struct snapshots *out)
{
    const struct offsets *offsets = only_peaks ? &line->peaks : &line->all;
    struct stream stream = stream_open(&host->source, line->bytes);
    struct wire_field field;

    /* Peaks lie far apart. */
    if (only_peaks)
        stream.read_ahead = 0;
    event->plane = line->plane;
    vec_reserve(out, offsets->count);
    for (size_t i = 0; i < offsets->count; i++) {
        stream.at = offsets->items[i];
        if (!stream_next(&stream, &field) || field.tag != TAG(4, BYTES) || !stream_load(&stream, &field) ||
            !xplane_decode_event(line->plane, wire_inside(&field), &event->fields, &event->stats))
            break;

        struct snapshot snapshot = snapshot_of(event, line->shift_ps);

        if (snapshot.allocator && snapshot.heap_bytes != UNKNOWN)
            vec_push(out, snapshot);
    }
    stream_close(&stream);
}

static void read_snapshots(const struct host *host, bool only_peaks, struct snapshots *out, struct arena *arena)
{
    const struct xplane_file *file = host->reader;
    struct allocator_event event = {0};

    for (const struct snapshot_line *line = file->snapshot_lines.items; line <= vec_last(&file->snapshot_lines); line++)
        read_line(host, line, only_peaks, &event, out);
    arena_merge(arena, &event.strings.arena);
    intern_free(&event.strings);
}

void xplane_keep_snapshots(struct xplane_reader *reader, struct line *line)
{
    if (!line->snapshots.count)
        return;
    vec_sort(&line->peaks, by_value);
    vec_push(&reader->file->snapshot_lines,
             (struct snapshot_line){line->plane, line->shift_ps, line->bytes, line->snapshots, line->peaks});
    arena_adopt(&reader->host->arena, line->snapshots.items);
    arena_adopt(&reader->host->arena, line->peaks.items);
    line->snapshots = line->peaks = (struct offsets){0};
    reader->host->read_snapshots = read_snapshots;
}
