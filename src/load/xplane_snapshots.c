/* Allocator events, as snapshots. These are large, so they stay in the file until they are asked for. */
#include "load/xplane.h"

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

static uint64_t bits(const struct allocator_event *event, enum stat_id id)
{
    return stat_bits(event->plane, &event->stats, id);
}

static int64_t amount(const struct allocator_event *event, enum stat_id id)
{
    int64_t value = (int64_t)bits(event, id);

    return has_stat(&event->stats, id) && value >= 0 && value < TIME_LIMIT ? value : UNKNOWN;
}

static const char *text(struct allocator_event *event, enum stat_id id)
{
    const char *value = stat_text(event->plane, &event->stats, id, &event->strings);

    return *value && !equals(value, "(null)") && !equals(value, "dummy") ? value : NULL;
}

static struct snapshot snapshot_of(struct allocator_event *event, int64_t shift_ps)
{
    const char *allocator = text(event, has_stat(&event->stats, STAT_ALLOCATOR) ? STAT_ALLOCATOR : STAT_DEVICE_ORDINAL);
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
        .address = bits(event, STAT_ADDRESS),
        .bytes = amount(event, STAT_GRANTED),
        .requested_bytes = amount(event, STAT_REQUESTED),
        .owner = text(event, STAT_TF_OP),
        .region = text(event, STAT_REGION),
        .type = type_name(bits(event, STAT_DATA_TYPE)),
        .shape = text(event, STAT_SHAPE),
    };
}

static void read_line(const struct host *host, const struct snapshot_line *line, struct allocator_event *event,
                      struct snapshots *out)
{
    struct stream stream = stream_open(&host->source, line->bytes);
    struct wire_field field;

    event->plane = line->plane;
    vec_reserve(out, line->count);
    for (size_t i = 0; i < line->count; i++) {
        stream.at = line->bytes.offset + line->locators[i];
        if (!stream_next(&stream, &field) || field.tag != TAG(4, BYTES) || !stream_load(&stream, &field) ||
            !xplane_decode_event(line->plane, wire_inside(&field), &event->fields, &event->stats))
            break;

        struct snapshot snapshot = snapshot_of(event, line->shift_ps);

        if (snapshot.allocator && snapshot.heap_bytes != UNKNOWN)
            vec_push(out, snapshot);
    }
    stream_close(&stream);
}

static void read_snapshots(const struct host *host, struct snapshots *out, struct arena *arena)
{
    const struct xplane_file *file = host->reader;
    struct allocator_event event = {0};

    for (size_t i = 0; i < file->snapshot_lines.count; i++)
        read_line(host, &file->snapshot_lines.items[i], &event, out);
    arena_merge(arena, &event.strings.arena);
    intern_free(&event.strings);
}

void xplane_keep_snapshots(struct xplane_reader *reader, struct line *line)
{
    if (!line->snapshots.count)
        return;
    vec_push(&reader->file->snapshot_lines,
             (struct snapshot_line){line->plane, line->shift_ps, line->bytes,
                                    arena_adopt(&reader->host->arena, line->snapshots.items), line->snapshots.count});
    line->snapshots.items = NULL;
    reader->host->read_snapshots = read_snapshots;
}
