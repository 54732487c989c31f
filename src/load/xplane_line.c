/* One pass over a line's events: the hot loop of a load. Times stay relative to the line, and labels private to it,
 * until xplane.c has seen every line. */
#include "load/xplane.h"

#define VARIANT_STATS                                                                                                  \
    (STAT_BIT(STAT_STEP_NAME) | STAT_BIT(STAT_TF_OP) | STAT_BIT(STAT_HLO_OP) | STAT_BIT(STAT_ASYNC) |                  \
     STAT_BIT(STAT_ROOT) | STAT_BIT(STAT_CORRELATION) | STAT_BIT(STAT_EAGER) | STAT_BIT(STAT_IS_FUNCTION) |            \
     STAT_BIT(STAT_STAGE))
#define COLUMN_STATS                                                                                                   \
    (STAT_BIT(STAT_DEVICE_OFFSET) | STAT_BIT(STAT_DEVICE_DURATION) | STAT_BIT(STAT_CLOCK_SCALE) | STAT_BIT(STAT_GROUP))

/* The file's own context types come first. */
enum link_type {
    LINK_GPU_LAUNCH = 9,
    LINK_TPU_LAUNCH = 12,
    LINK_CORRELATION = 64,
    LINK_FLOW,
    LINK_EXECUTOR,
    LINK_REQUEST,
    LINK_PROGRAM
};
enum { FLOW_IN = 1, FLOW_OUT = 2, RUN_ID_BITS = 27, REPORT_EVERY = 1 << 20 };

struct event_reader {
    const struct xplane_reader *reader;
    const struct plane *plane;
    struct line *line;
    struct raw_event raw;
    enum event_kind kind;
    struct known_stats stats;
};

static uint64_t bits(const struct event_reader *in, enum stat_id id)
{
    return stat_bits(in->plane, &in->stats, id);
}

static bool has(const struct event_reader *in, enum stat_id id)
{
    return has_stat(&in->stats, id);
}

static void tag(struct event_reader *in, enum tag_kind kind, uint32_t type, uint64_t value)
{
    track_builder_tag(&in->line->events, &in->raw, (struct tag){value, type, (uint8_t)kind, true});
}

/* Each process numbers its contexts by itself, except for launches. */
static void tag_context(struct event_reader *in, enum tag_kind kind, uint64_t type, uint64_t id)
{
    uint64_t process = in->plane->is_subprocess ? in->plane->process_id : 0;

    if (kind == TAG_CONSUMER && has(in, STAT_CONSUMER_PROCESS))
        process = bits(in, STAT_CONSUMER_PROCESS);
    if (process == in->reader->main_process_id || type == LINK_GPU_LAUNCH || type == LINK_TPU_LAUNCH)
        process = 0;
    tag(in, kind, (uint32_t)(process << 8 | (type & 63)), id);
}

static void tag_program_run(struct event_reader *in, enum tag_kind kind, uint64_t device)
{
    uint64_t run = bits(in, STAT_RUN) & ((1U << RUN_ID_BITS) - 1);

    tag(in, kind, LINK_PROGRAM,
        hash_mix(hash_mix(hash_mix(hash_mix(1, device), bits(in, STAT_QUEUE)), run), bits(in, STAT_CORE_TYPE)));
}

static void tag_pair(struct event_reader *in, bool produces, uint32_t type, enum stat_id first, enum stat_id second)
{
    if (has(in, first) && has(in, second))
        tag(in, produces ? TAG_PRODUCER : TAG_CONSUMER, type, hash_mix(hash_mix(1, bits(in, first)), bits(in, second)));
}

static void tag_links(struct event_reader *in)
{
    uint64_t flow = bits(in, STAT_FLOW), flow_id = flow << 6 >> 8;

    if (has(in, STAT_PRODUCER))
        tag_context(in, TAG_PRODUCER, bits(in, STAT_PRODUCER_TYPE), bits(in, STAT_PRODUCER));
    if (has(in, STAT_CONSUMER))
        tag_context(in, TAG_CONSUMER, bits(in, STAT_CONSUMER_TYPE), bits(in, STAT_CONSUMER));
    if (has(in, STAT_CORRELATION))
        tag(in, in->plane->kind == PROCESS_GPU ? TAG_CONSUMER : TAG_PRODUCER, LINK_CORRELATION,
            bits(in, STAT_CORRELATION));
    if (flow & FLOW_OUT)
        tag(in, TAG_PRODUCER, LINK_FLOW, flow_id);
    if (flow & FLOW_IN)
        tag(in, TAG_CONSUMER, LINK_FLOW, flow_id);
    if (in->kind == EVENT_EXECUTOR || in->kind == EVENT_EXECUTOR_WORK)
        tag_pair(in, in->kind == EVENT_EXECUTOR, LINK_EXECUTOR, STAT_ID, STAT_ITERATION);
    if (in->kind == EVENT_REQUEST || in->kind == EVENT_REQUEST_WORK)
        tag_pair(in, in->kind == EVENT_REQUEST, LINK_REQUEST, STAT_REQUEST, STAT_QUEUE_ADDRESS);
    if (has(in, STAT_RUN) && in->plane->kind == PROCESS_TPU)
        tag_program_run(in, TAG_CONSUMER, in->plane->ordinal);
    else if (has(in, STAT_RUN) && (in->kind == EVENT_PROGRAM_ENQUEUE || in->kind == EVENT_PROGRAM_DONE))
        tag_program_run(in, in->kind == EVENT_PROGRAM_DONE ? TAG_CONSUMER : TAG_PRODUCER,
                        bits(in, STAT_DEVICE_ORDINAL));
}

static uint32_t root_level(const struct event_reader *in)
{
    int64_t level = (int64_t)bits(in, STAT_ROOT);

    return level > 0 ? (uint32_t)MIN(level, 255) : in->kind == EVENT_OUTER_ROOT ? 2 : in->kind == EVENT_ROOT;
}

static void tag_steps_and_costs(struct event_reader *in)
{
    static const struct {
        enum stat_id stat;
        enum tag_kind kind;
    } amounts[] = {{STAT_SCOPE_RANGE, TAG_SCOPE_RANGE},
                   {STAT_FLOPS, TAG_FLOPS},
                   {STAT_MODEL_FLOPS, TAG_MODEL_FLOPS},
                   {STAT_BYTES, TAG_BYTES}};

    if (root_level(in))
        tag(in, TAG_ROOT, root_level(in), bits(in, STAT_ID));
    if (in->kind == EVENT_PIPELINE_CALL && bits(in, STAT_ID))
        tag(in, TAG_NOT_A_STEP, 0, bits(in, STAT_ID));
    if (has(in, STAT_STEP_NUMBER) || (root_level(in) && has(in, STAT_ITERATION)))
        tag(in, TAG_STEP_NUMBER, 0, bits(in, has(in, STAT_ITERATION) ? STAT_ITERATION : STAT_STEP_NUMBER));
    for (size_t i = 0; i < COUNT(amounts); i++)
        if ((int64_t)bits(in, amounts[i].stat) > 0)
            tag(in, amounts[i].kind, in->plane->has_own_ops ? (uint32_t)bits(in, amounts[i].stat) : 0,
                bits(in, amounts[i].stat));
}

static const char *text(struct event_reader *in, enum stat_id id)
{
    const char *value = has(in, id) ? xstat_text(in->plane, &in->stats.of[id], &in->line->strings) : "";

    return *value ? value : NULL;
}

static void tag_function_call(struct event_reader *in, const char *call)
{
    enum call_mode mode = starts_with(call, "traced")      ? CALL_TRACED
                          : starts_with(call, "notTraced") ? CALL_CACHED
                          : equals(call, "eager")          ? CALL_EAGER
                                                           : CALL_CONCRETE;
    unsigned compiler = ends_with(call, "-xla") ? COMPILER_XLA : ends_with(call, "-nonXla") ? COMPILER_OTHER : 0;

    tag(in, TAG_FUNCTION_CALL, mode + CALL_MODES * compiler, bits(in, STAT_TRACINGS));
}

static void tag_work(struct event_reader *in)
{
    if (in->kind == EVENT_ITERATOR && has(in, STAT_ID))
        tag(in, TAG_ITERATOR, 0, bits(in, STAT_ID));
    if (in->kind == EVENT_ITERATOR && has(in, STAT_PARENT))
        tag(in, TAG_ITERATOR_PARENT, 0, bits(in, STAT_PARENT));
    if (has(in, STAT_ELEMENT))
        tag(in, TAG_ELEMENT, 0, bits(in, STAT_ELEMENT));
    if (text(in, STAT_FUNCTION_CALL))
        tag_function_call(in, text(in, STAT_FUNCTION_CALL));
    if (in->plane->kind == PROCESS_HOST && has(in, STAT_HLO_OP) && has(in, STAT_RUN))
        tag(in, TAG_PROGRAM_RUN, 0, hash_mix(hash_mix(1, bits(in, STAT_PROGRAM)), bits(in, STAT_RUN)));
    if ((in->kind == EVENT_TO_DEVICE || in->kind == EVENT_TO_HOST) && has(in, STAT_COPIED))
        tag(in, TAG_COPIED, 1 + (uint32_t)bits(in, STAT_DEVICE_ORDINAL), bits(in, STAT_COPIED));
    else if (in->plane->kind == PROCESS_GPU && text(in, STAT_COPIED) &&
             xplane_detail_number(text(in, STAT_COPIED), "size") != UNKNOWN)
        tag(in, TAG_COPIED, 0, (uint64_t)xplane_detail_number(text(in, STAT_COPIED), "size"));
    if (in->kind == EVENT_ALLOCATION || in->kind == EVENT_RELEASE)
        xplane_add_snapshot(in->line, &in->stats, in->raw.start_ps, in->kind == EVENT_RELEASE);
}

static uint32_t variant_label(struct event_reader *in, uint32_t flags)
{
    struct variant variant = {.base = in->raw.label, .flags = flags, .step_name = text(in, STAT_STEP_NAME)};

    in->raw.async = bits(in, STAT_ASYNC);
    variant.flags |= in->raw.async ? LABEL_ASYNC : 0;
    variant.flags |=
        bits(in, STAT_EAGER) || (has(in, STAT_IS_FUNCTION) && !bits(in, STAT_IS_FUNCTION)) ? LABEL_EAGER : 0;
    variant.kernel = in->plane->kind == PROCESS_GPU ? text(in, STAT_KERNEL) : NULL;
    variant.stage = text(in, STAT_STAGE);
    if (root_level(in))
        variant.step_title = text(in, STAT_GRAPH_TYPE);
    variant.is_launch = in->plane->kind != PROCESS_GPU && has(in, STAT_CORRELATION);
    if (in->plane->kind == PROCESS_GPU || (in->plane->kind == PROCESS_HOST && !variant.is_launch)) {
        variant.hlo_op = text(in, STAT_HLO_OP);
        variant.tf_op = in->plane->kind == PROCESS_GPU ? text(in, STAT_TF_OP) : NULL;
    }
    if (variant.hlo_op) {
        variant.hlo_module = text(in, STAT_HLO_MODULE);
        variant.op_name = text(in, STAT_OP_NAME);
        variant.has_program = has(in, STAT_PROGRAM);
        variant.program_id = bits(in, STAT_PROGRAM);
    }
    return (uint32_t)in->plane->event_kinds.count + intern_add(&in->line->variants, &variant, sizeof variant);
}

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

static inline void add_event(struct event_reader *in, uint64_t metadata_id, int64_t runs)
{
    struct raw_event *raw = &in->raw;
    struct line *line = in->line;
    uint32_t flags = 0;

    if (!is_time(raw->start_ps)) {
        line->out_of_range++;
        return;
    }
    if (raw->duration_ps < 0 || !is_time(raw->duration_ps)) {
        line->open_ended++;
        raw->duration_ps = 0;
        flags = LABEL_OPEN_ENDED;
    }
    raw->label = metadata_id < in->plane->small_event_ids.count ? in->plane->small_event_ids.items[metadata_id]
                                                                : idmap_get(&in->plane->event_by_id, metadata_id);
    if (raw->label == NONE) {
        line->unnamed++;
        raw->label = (uint32_t)in->plane->event_kinds.count - 1;
    }
    in->kind = in->plane->event_kinds.items[raw->label];
    raw->hidden = (in->kind == EVENT_ALLOCATION || in->kind == EVENT_RELEASE) && !raw->duration_ps;
    if (flags || in->kind == EVENT_ROOT || in->plane->kind == PROCESS_GPU || (in->stats.present & VARIANT_STATS))
        raw->label = variant_label(in, flags);
    if (runs != UNKNOWN) {
        add_aggregate(in, runs);
        return;
    }
    if (!flags)
        set_columns(in);
    if (in->kind != EVENT_PLAIN || (in->stats.present & ~COLUMN_STATS)) {
        tag_links(in);
        tag_steps_and_costs(in);
        tag_work(in);
    }
    track_builder_add(&line->events, raw);
}

static inline bool read_event(struct event_reader *in, struct wire wire, uint64_t locator)
{
    struct wire_field field;
    uint64_t metadata_id = 0, offset_ps = 0, duration_ps = 0;
    int64_t runs = UNKNOWN;

    in->stats.present = 0;
    wire_take(&wire, TAG(1, VARINT), &metadata_id);
    wire_take(&wire, TAG(2, VARINT), &offset_ps);
    wire_take(&wire, TAG(3, VARINT), &duration_ps);
    for (uint64_t size; wire_take(&wire, TAG(4, BYTES), &size);)
        if (!known_stats_add(&in->stats, in->plane, (struct wire){wire.at - size, wire.at, false}))
            return false;
    /* Whatever is left: fields in an unusual order, or unusual ones. */
    while (wire_next(&wire, &field)) {
        if (field.tag == TAG(4, BYTES)) {
            if (!known_stats_add(&in->stats, in->plane, wire_inside(&field)))
                return false;
        } else if (field.tag == TAG(1, VARINT)) {
            metadata_id = field.value;
        } else if (field.tag == TAG(2, VARINT)) {
            offset_ps = field.value;
            runs = UNKNOWN;
        } else if (field.tag == TAG(3, VARINT)) {
            duration_ps = field.value;
        } else if (field.tag == TAG(5, VARINT)) {
            runs = MAX((int64_t)field.value, 0);
        }
    }
    in->raw = (struct raw_event){
        .start_ps = (int64_t)offset_ps, .duration_ps = (int64_t)duration_ps, .locator = (uint32_t)MIN(locator, NONE)};
    if (!wire.bad)
        add_event(in, metadata_id, runs);
    return !wire.bad;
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

void xplane_read_line(const struct xplane_reader *reader, struct line *line)
{
    struct event_reader in = {.reader = reader, .plane = line->plane, .line = line};
    struct stream stream = stream_open(&reader->host->source, line->bytes);
    uint64_t reported = stream.at;

    line->name = line->display_name = "";
    for (struct wire event; stream_take(&stream, TAG(4, BYTES), &event) || read_to_event(line, &stream, &event);) {
        stream.bad = !read_event(&in, event, stream.field_start - line->bytes.offset);
        if (stream.at - reported > REPORT_EVERY) {
            reader->progress->done += stream.at - reported;
            reported = stream.at;
            if (is_cancelled(reader->progress))
                break;
        }
    }
    reader->progress->done += stream.at - reported;
    line->damage_at = stream.bad ? stream.field_start : 0;
    stream_close(&stream);
}
