/* One pass over a line's events: the hot loop of a load. Times stay relative to the line, and labels private to it,
 * until xplane.c has seen every line. */
#include <stdlib.h>

#include "load/xplane/xplane_event.h"

#define VARIANT_STATS                                                                                                  \
    (STAT_BIT(STAT_STEP_NAME) | STAT_BIT(STAT_TF_OP) | STAT_BIT(STAT_HLO_OP) | STAT_BIT(STAT_ASYNC) |                  \
     STAT_BIT(STAT_ROOT) | STAT_BIT(STAT_CORRELATION) | STAT_BIT(STAT_EAGER) | STAT_BIT(STAT_IS_FUNCTION) |            \
     STAT_BIT(STAT_STAGE))
#define COLUMN_STATS                                                                                                   \
    (STAT_BIT(STAT_DEVICE_OFFSET) | STAT_BIT(STAT_DEVICE_DURATION) | STAT_BIT(STAT_CLOCK_SCALE) | STAT_BIT(STAT_GROUP))

enum { LONGEST_PLAIN = 32, PLAIN_AT_ONCE = 8 * 1024, BATCH_BYTES = 100 * 1024 };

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
        double scale = stat_real(&in->stats, STAT_CLOCK_SCALE);

        raw->columns[COLUMN_CLOCK_SCALE] = scale > 0 && scale < 1000 ? llround((scale - 1) * 1e9) : 0;
    }
    if (has(in, STAT_GROUP) && bits(in, STAT_GROUP) < TIME_LIMIT)
        raw->columns[COLUMN_STEP_ID] = (int64_t)bits(in, STAT_GROUP) + 1;
}

static void add_aggregate(struct event_reader *in, int64_t runs)
{
    int64_t total_ps = in->raw.duration_ps;
    int64_t self_ps = has(in, STAT_SELF_DURATION) ? (int64_t)bits(in, STAT_SELF_DURATION) : total_ps;

    vec_push(&in->line->events.aggregates,
             (struct aggregate){in->raw.label, MAX(runs, 1), total_ps, CLAMP(self_ps, 0, total_ps)});
}

static inline void add_event(struct event_reader *in, struct event_fields fields)
{
    struct raw_event *raw = &in->raw;
    struct line *line = in->line;
    uint64_t metadata_id = fields.metadata_id;
    uint32_t flags = 0;

    raw->start_ps = (int64_t)fields.offset_ps;
    raw->duration_ps = (int64_t)fields.duration_ps;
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
    if (fields.runs != UNKNOWN) {
        add_aggregate(in, fields.runs);
        return;
    }
    if (!flags && (in->stats.present & COLUMN_STATS))
        set_columns(in);
    if (in->wants_tags && (in->kind != EVENT_PLAIN || (in->stats.present & ~COLUMN_STATS) || in->holds_op))
        xplane_add_tagged_event(in);
    else
        hand_on(in, raw);
}

static bool decode_any_event(const struct plane *plane, struct wire wire, struct event_fields *out,
                             struct known_stats *stats)
{
    struct wire_field field;

    *out = (struct event_fields){.runs = UNKNOWN};
    stats->present = 0;
    for (const uint8_t *start = wire.at; !wire.bad && wire_next(&wire, &field); start = wire.at) {
        if (field.tag == TAG(4, BYTES)) {
            wire.bad = !known_stats_add(stats, plane, start, &field);
        } else if (field.tag == TAG(1, VARINT)) {
            out->metadata_id = field.value;
        } else if (field.tag == TAG(2, VARINT)) {
            out->offset_ps = field.value;
            out->runs = UNKNOWN;
        } else if (field.tag == TAG(3, VARINT)) {
            out->duration_ps = field.value;
        } else if (field.tag == TAG(5, VARINT)) {
            out->runs = MAX((int64_t)field.value, 0);
        }
    }
    return !wire.bad;
}

bool xplane_decode_event(const struct plane *plane, struct wire wire, struct event_fields *out,
                         struct known_stats *stats)
{
    return find_usual_stats(plane, read_usual_fields(wire.at, out), wire.end, stats) ||
           decode_any_event(plane, wire, out, stats);
}

static inline bool has_plain_size(const uint8_t *field)
{
    return field[1] + 2 <= LONGEST_PLAIN;
}

/* Most of a Python thread's events have only a name and times. Reads those that start here and lie before the limit,
 * and returns where they end. */
__attribute__((always_inline)) static inline const uint8_t *
read_plain_events(struct event_reader *in, const uint8_t *at, const uint8_t *limit, bool is_queued)
{
    const uint32_t *labels = in->plane.small_event_ids.items;
    const uint8_t *kinds = in->plane.event_kinds.items;
    size_t id_count = in->plane.small_event_ids.count;
    struct queued_event *queued = is_queued ? event_queue_room(in->queue, (size_t)(limit - at) / 2) : NULL;

    for (size_t size; at < limit && *at == TAG(4, BYTES) && has_plain_size(at); at += size) {
        struct event_fields fields;

        size = at[1] + 2U;
        if (read_usual_fields(at + 2, &fields) != at + size ||
            (fields.offset_ps | fields.duration_ps) >= TIME_LIMIT / 4 || fields.metadata_id >= id_count)
            break;

        struct queued_event event = {{(int64_t)fields.offset_ps, (int64_t)(fields.offset_ps + fields.duration_ps)},
                                     labels[fields.metadata_id],
                                     NONE};

        if (event.label == NONE || kinds[event.label] != EVENT_PLAIN)
            break;
        if (is_queued)
            *queued++ = event;
        else
            track_builder_add_plain(&in->line->events, event.span, event.label, event.locator);
    }
    if (is_queued)
        event_queue_filled(in->queue, queued);
    return at;
}

/* Kept apart from the general path, whose many variables would crowd these loops out of the registers. */
__attribute__((noinline)) static const uint8_t *pass_plain_events(struct event_reader *in, const uint8_t *at,
                                                                  const uint8_t *window_end)
{
    if (in->are_all_variants || in->holds_op || in->locates_all || window_end - at < LONGEST_PLAIN)
        return at;

    const uint8_t *limit = at + MIN(window_end - at - LONGEST_PLAIN, PLAIN_AT_ONCE);

    return in->queue ? read_plain_events(in, at, limit, true) : read_plain_events(in, at, limit, false);
}

static inline bool read_event(struct event_reader *in, struct wire bytes, uint64_t locator)
{
    struct event_fields fields;
    const uint8_t *stats = read_usual_fields(bytes.at, &fields);

    if (__builtin_expect(!find_usual_stats(&in->plane, stats, bytes.end, &in->stats), 0)) {
        struct event_fields unusual;

        if (!decode_any_event(&in->plane, bytes, &unusual, &in->stats))
            return false;
        fields = unusual;
    }
    in->locator = locator;
    in->raw =
        (struct raw_event){.locator = stats == bytes.end && !in->locates_all ? NONE : (uint32_t)MIN(locator, NONE)};
    add_event(in, fields);
    return true;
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
        if (!read_event(in, event, locator)) {
            stream->bad = true;
            stream->field_start = in->line->bytes.offset + locator;
            return;
        }
        if (in->kind == EVENT_OP_END)
            event.end = xplane_pass_cpu_ops(in, event.end, limit, window_locator + (uint64_t)(event.end - window));
        if (has_plain_size(event.end))
            event.end = pass_plain_events(in, event.end, limit);

        const uint8_t *next = wire_varint_unchecked(event.end + 1, &size);

        if (*event.end != TAG(4, BYTES) || next > limit || size > (uint64_t)(limit - next))
            break;
        locator = window_locator + (uint64_t)(event.end - window);
        event = (struct wire){next, next + size, false};
    }
    stream->at = stream->held.offset + (uint64_t)(event.end - window);
}

static struct event_reader *open_line(const struct xplane_reader *reader, struct line *line)
{
    struct event_reader *in = xmalloc(sizeof *in);
    bool wants_tags = reader->host->needs != NEEDS_NAMES;

    *in = (struct event_reader){.reader = reader,
                                .plane = *line->plane,
                                .line = line,
                                .at = line->bytes.offset,
                                .wants_tags = wants_tags,
                                .locates_all = reader->host->is_copied,
                                .are_all_variants = wants_tags && line->plane->kind == PROCESS_GPU};
    line->name = line->display_name = "";
    return in;
}

/* Reads about that many more bytes. False if that was all. */
static bool read_on(struct event_reader *in, struct stream *stream, uint64_t bytes)
{
    struct progress *progress = in->reader->progress;
    uint64_t pause_at = in->at + bytes;

    for (struct wire event; stream->at < pause_at && !is_cancelled(progress) && read_to_event(in->line, stream, &event);
         in->at = stream->at) {
        read_window(in, stream, event);
        progress->done += stream->at - in->at;
    }
    progress->done += stream->at - in->at;
    in->at = stream->at;
    return stream->at < stream->end && !stream->bad && !is_cancelled(progress);
}

struct batches {
    struct event_reader *in;
    struct stream *stream;
    struct track_builder *builder;
    struct event_queue queues[RELAY_BUFFERS];
};

static bool decode_batch(void *address, size_t buffer)
{
    struct batches *batches = address;

    batches->in->queue = &batches->queues[buffer];
    return read_on(batches->in, batches->stream, BATCH_BYTES);
}

static void place_batch(void *address, size_t buffer)
{
    struct batches *batches = address;

    event_queue_drain(&batches->queues[buffer], batches->builder);
}

/* One line often holds most of a file. A spare core places its events while the next are decoded. */
static void finish_on_two_threads(struct event_reader *in, struct stream *stream)
{
    struct batches batches = {in, stream, .builder = &in->line->events};

    parallel_relay(decode_batch, place_batch, &batches);
    in->queue = NULL;
    for (size_t i = 0; i < RELAY_BUFFERS; i++)
        event_queue_free(&batches.queues[i]);
}

void xplane_read_line(const struct xplane_reader *reader, struct line *line)
{
    struct event_reader *in = open_line(reader, line);
    struct stream stream = stream_open(&reader->host->source, line->bytes);

    while (read_on(in, &stream, BATCH_BYTES)) {
        if (parallel_has_spare()) {
            finish_on_two_threads(in, &stream);
            break;
        }
    }
    stream_close(&stream);
    line->damage_at = stream.bad ? stream.field_start : 0;
    xplane_release_op(in, false);
    idmap_free(&in->variant_by_stats);
    idmap_free(&in->peak_by_allocator);
    free(in->peaks.items);
    arena_free(&in->patterns);
    free(in);
    track_builder_settle(&line->events);
}
