/* One pass over a line's events: the hot loop of a load. Times stay relative to the line, and labels private to it,
 * until xplane.c has seen every line. */
#include "load/xplane_event.h"

#define VARIANT_STATS                                                                                                  \
    (STAT_BIT(STAT_STEP_NAME) | STAT_BIT(STAT_TF_OP) | STAT_BIT(STAT_HLO_OP) | STAT_BIT(STAT_ASYNC) |                  \
     STAT_BIT(STAT_ROOT) | STAT_BIT(STAT_CORRELATION) | STAT_BIT(STAT_EAGER) | STAT_BIT(STAT_IS_FUNCTION) |            \
     STAT_BIT(STAT_STAGE))
#define COLUMN_STATS                                                                                                   \
    (STAT_BIT(STAT_DEVICE_OFFSET) | STAT_BIT(STAT_DEVICE_DURATION) | STAT_BIT(STAT_CLOCK_SCALE) | STAT_BIT(STAT_GROUP))

static bool is_time(int64_t ps)
{
    return ps > -TIME_LIMIT / 4 && ps < TIME_LIMIT / 4;
}

static inline void set_columns(struct event_reader *in)
{
    struct raw_event *raw = &in->raw;

    if (has(in, STAT_DEVICE_OFFSET) && has(in, STAT_DEVICE_DURATION)) {
        int64_t start_ps = (int64_t)bits(in, STAT_DEVICE_OFFSET), duration_ps = (int64_t)bits(in, STAT_DEVICE_DURATION);

        if (is_time(start_ps) && is_time(duration_ps) && duration_ps >= 0) {
            raw->columns[COLUMN_DEVICE_SHIFT] = start_ps - raw->start_ps;
            raw->columns[COLUMN_DEVICE_STRETCH] = duration_ps - raw->duration_ps;
        }
    }
    if (has(in, STAT_CLOCK_SCALE)) {
        double scale = xstat_real(&in->stats.of[STAT_CLOCK_SCALE]);

        raw->columns[COLUMN_CLOCK_SCALE] = scale > 0 && scale < 1000 ? llround((scale - 1) * 1e9) : 0;
    }
    if (has(in, STAT_GROUP) && bits(in, STAT_GROUP) < TIME_LIMIT)
        raw->columns[COLUMN_GROUP] = (int64_t)bits(in, STAT_GROUP) + 1;
}

static void add_aggregate(struct event_reader *in, int64_t runs)
{
    int64_t total_ps = in->raw.duration_ps;
    int64_t self_ps = has(in, STAT_SELF_DURATION) ? (int64_t)bits(in, STAT_SELF_DURATION) : total_ps;

    vec_push(&in->line->events.aggregates,
             (struct aggregate){in->raw.label, MAX(runs, 1), total_ps, CLAMP(self_ps, 0, total_ps)});
}

static inline void add_event(struct event_reader *in)
{
    struct raw_event *raw = &in->raw;
    struct line *line = in->line;
    uint64_t metadata_id = in->fields.metadata_id;
    int64_t runs = in->fields.runs;
    uint32_t flags = 0;

    raw->start_ps = (int64_t)in->fields.offset_ps;
    raw->duration_ps = (int64_t)in->fields.duration_ps;
    if (!is_time(raw->start_ps)) {
        line->out_of_range++;
        return;
    }
    if (raw->duration_ps < 0 || !is_time(raw->duration_ps)) {
        line->open_ended++;
        raw->duration_ps = 0;
        flags = LABEL_OPEN_ENDED;
    }
    raw->label = metadata_id < in->plane.small_event_ids.count ? in->plane.small_event_ids.items[metadata_id]
                                                               : idmap_get(&in->plane.event_by_id, metadata_id);
    if (raw->label == NONE) {
        line->unnamed++;
        raw->label = (uint32_t)in->plane.event_kinds.count - 1;
    }
    in->kind = in->plane.event_kinds.items[raw->label];
    raw->hidden = (in->kind == EVENT_ALLOCATION || in->kind == EVENT_RELEASE) && !raw->duration_ps;
    if (flags || in->kind == EVENT_ROOT || in->are_all_variants || (in->stats.present & VARIANT_STATS))
        raw->label = xplane_variant_label(in, flags);
    if (runs != UNKNOWN) {
        add_aggregate(in, runs);
        return;
    }
    if (!flags)
        set_columns(in);
    if (in->wants_tags && (in->kind != EVENT_PLAIN || (in->stats.present & ~COLUMN_STATS) || in->holds_op))
        xplane_add_tagged_event(in);
    else
        track_builder_add(&line->events, raw);
}

static inline bool read_usual_value(struct xstat *stat, const uint8_t *at, const uint8_t *end)
{
    unsigned tag = *at++;

    stat->type = (enum stat_type)(tag >> 3);
    if (__builtin_expect(
            tag == TAG(VALUE_NATURAL, VARINT) || tag == TAG(VALUE_INTEGER, VARINT) || tag == TAG(VALUE_REF, VARINT), 1))
        return wire_varint_unchecked(at, &stat->value) == end;
    if (tag == TAG(VALUE_REAL, FIXED64)) {
        stat->value = wire_word(at);
        return at + sizeof stat->value == end;
    }
    stat->bytes = wire_varint_unchecked(at, &stat->value);
    return tag == TAG(VALUE_TEXT, BYTES) && stat->bytes <= end && stat->value == (uint64_t)(end - stat->bytes);
}

/* Finds a stat's id, its value, and its end, which may be past that of the event by less than the window's slack. */
static inline const uint8_t *open_usual_stat(const uint8_t *at, const uint8_t *end, uint64_t *id, const uint8_t **value)
{
    uint64_t head = wire_word(at), size = at[1];

    /* Its tag, a size under 32, the id's tag and an id under 128. */
    if (__builtin_expect((head & 0x80ffe0ffU) == (TAG(4, BYTES) | TAG(1, VARINT) << 16), 1)) {
        *id = at[3];
        *value = at + 4;
        return at + 2 + size;
    }
    if (*at != TAG(4, BYTES))
        return NULL;
    at = wire_varint_unchecked(at + 1, &size);
    *value = wire_varint_unchecked(at + 1, id);
    return at <= end && size <= (uint64_t)(end - at) && *at == TAG(1, VARINT) ? at + size : NULL;
}

/* Every writer puts the fields once and in order. These count on that and on the window's slack, check afterwards,
 * and are false for any other event. A stat that is not wanted costs a look at its id. */
static inline bool read_usual_stats(struct event_reader *in, const uint8_t *at, const uint8_t *end)
{
    const uint8_t *known_by_id = in->plane.event_stat_ids.items, *value;
    uint64_t ids = in->plane.event_stat_ids.count, present = 0, id;

    while (at < end) {
        if (!(at = open_usual_stat(at, end, &id, &value)) || id >= ids)
            return false;
        if (known_by_id[id] == STAT_OTHER)
            continue;
        present |= STAT_BIT(known_by_id[id]);
        if (!read_usual_value(&in->stats.of[known_by_id[id]], value, at))
            return false;
    }
    in->stats.present = present;
    return at == end;
}

/* Returns where the stats start. */
__attribute__((always_inline)) static inline const uint8_t *read_usual_fields(const uint8_t *at,
                                                                              struct event_fields *out)
{
    *out = (struct event_fields){.runs = UNKNOWN};
    if (__builtin_expect(*at == TAG(1, VARINT), 1))
        at = wire_varint_unchecked(at + 1, &out->metadata_id);
    if (__builtin_expect(*at == TAG(2, VARINT), 1))
        at = wire_varint_unchecked(at + 1, &out->offset_ps);
    if (__builtin_expect(*at == TAG(3, VARINT), 1))
        at = wire_varint_unchecked(at + 1, &out->duration_ps);
    return at;
}

static struct event_fields read_any_event(struct event_reader *in, struct wire *wire)
{
    struct event_fields out = {.runs = UNKNOWN};
    struct wire_field field;

    in->stats.present = 0;
    while (!wire->bad && wire_next(wire, &field)) {
        if (field.tag == TAG(4, BYTES)) {
            wire->bad = !known_stats_add(&in->stats, &in->plane, wire_inside(&field));
        } else if (field.tag == TAG(1, VARINT)) {
            out.metadata_id = field.value;
        } else if (field.tag == TAG(2, VARINT)) {
            out.offset_ps = field.value;
            out.runs = UNKNOWN;
        } else if (field.tag == TAG(3, VARINT)) {
            out.duration_ps = field.value;
        } else if (field.tag == TAG(5, VARINT)) {
            out.runs = MAX((int64_t)field.value, 0);
        }
    }
    return out;
}

/* NONE unless the name says nothing more about its events. */
static inline uint32_t plain_label(const struct event_reader *in, uint64_t metadata_id)
{
    uint32_t label =
        metadata_id < in->plane.small_event_ids.count ? in->plane.small_event_ids.items[metadata_id] : NONE;

    return label != NONE && in->plane.event_kinds.items[label] == EVENT_PLAIN && !in->are_all_variants && !in->holds_op
               ? label
               : NONE;
}

/* A call of its own leaves the loop over plain events its registers. */
__attribute__((noinline)) static bool read_rest(struct event_reader *in, const uint8_t *start, const uint8_t *stats,
                                                const uint8_t *end)
{
    if (__builtin_expect(!read_usual_stats(in, stats, end), 0)) {
        struct wire wire = {start, end, false};

        in->fields = read_any_event(in, &wire);
        if (wire.bad)
            return false;
    }
    add_event(in);
    return true;
}

static inline bool read_event(struct event_reader *in, struct wire bytes, uint32_t locator)
{
    struct event_fields fields;
    const uint8_t *stats = read_usual_fields(bytes.at, &fields);
    uint32_t label;

    if (stats == bytes.end && (fields.offset_ps | fields.duration_ps) < TIME_LIMIT / 4 &&
        (label = plain_label(in, fields.metadata_id)) != NONE) {
        struct range span = {(int64_t)fields.offset_ps, (int64_t)(fields.offset_ps + fields.duration_ps)};

        track_builder_add_plain(&in->line->events, span, label, locator);
        return true;
    }
    in->fields = fields;
    in->raw = (struct raw_event){.locator = locator};
    return read_rest(in, bytes.at, stats, bytes.end);
}

static void read_line_field(struct line *line, struct stream *stream, struct wire_field *field)
{
    if (field->tag == TAG(1, VARINT))
        line->id = (int64_t)field->value;
    else if (field->tag == TAG(3, VARINT))
        line->timestamp_ns = (int64_t)field->value;
    else if (field->tag == TAG(10, VARINT))
        line->display_id = (int64_t)field->value;
    else if (field->tag == TAG(2, BYTES) && stream_load(stream, field))
        line->name = intern_text(&line->strings, field->bytes, field->value);
    else if (field->tag == TAG(11, BYTES) && stream_load(stream, field))
        line->display_name = intern_text(&line->strings, field->bytes, field->value);
}

static bool read_to_event(struct line *line, struct stream *stream, struct wire *event)
{
    struct wire_field field;

    while (stream_next(stream, &field)) {
        if (field.tag == TAG(4, BYTES) && stream_load(stream, &field)) {
            *event = wire_inside(&field);
            return true;
        }
        read_line_field(line, stream, &field);
    }
    return false;
}

/* Reads this event, and those that follow it whole in the window. */
static void read_window(struct event_reader *in, struct stream *stream, struct wire event)
{
    const uint8_t *window = stream->window, *limit = window + stream->held.size;
    uint64_t locator = stream->field_start - in->line->bytes.offset,
             window_locator = stream->held.offset - in->line->bytes.offset;

    for (uint64_t size;;) {
        if (!read_event(in, event, (uint32_t)MIN(locator, NONE))) {
            stream->bad = true;
            stream->field_start = in->line->bytes.offset + locator;
            return;
        }

        const uint8_t *next = wire_varint_unchecked(event.end + 1, &size);

        if (*event.end != TAG(4, BYTES) || next > limit || size > (uint64_t)(limit - next))
            break;
        locator = window_locator + (uint64_t)(event.end - window);
        event = (struct wire){next, next + size, false};
    }
    stream->at = stream->held.offset + (uint64_t)(event.end - window);
}

void xplane_read_line(const struct xplane_reader *reader, struct line *line)
{
    struct event_reader in = {.reader = reader,
                              .plane = *line->plane,
                              .line = line,
                              .wants_tags = reader->host->needs != NEEDS_NAMES,
                              .are_all_variants =
                                  line->plane->kind == PROCESS_GPU && reader->host->needs != NEEDS_NAMES};
    struct stream stream = stream_open(&reader->host->source, line->bytes);
    uint64_t reported = stream.at;

    line->name = line->display_name = "";
    for (struct wire event; !is_cancelled(reader->progress) && read_to_event(line, &stream, &event);
         reported = stream.at) {
        read_window(&in, &stream, event);
        reader->progress->done += stream.at - reported;
    }
    reader->progress->done += stream.at - reported;
    xplane_release_op(&in, false);
    idmap_free(&in.variant_by_stats);
    track_builder_settle(&line->events);
    line->damage_at = stream.bad ? stream.field_start : 0;
    stream_close(&stream);
}
