/* What an event's stats mean: its links, its place in a step, and its costs. */
#include "load/xplane/xplane_event.h"

#define LINK_STATS                                                                                                     \
    (STAT_BIT(STAT_PRODUCER) | STAT_BIT(STAT_CONSUMER) | STAT_BIT(STAT_CORRELATION) | STAT_BIT(STAT_FLOW))
#define WORK_STATS (STAT_BIT(STAT_ELEMENT) | STAT_BIT(STAT_FUNCTION_CALL) | STAT_BIT(STAT_COPIED))
#define STEP_AND_COST_STATS                                                                                            \
    (STAT_BIT(STAT_ROOT) | STAT_BIT(STAT_STEP_NUMBER) | STAT_BIT(STAT_SCOPE_RANGE) | STAT_BIT(STAT_FLOPS) |            \
     STAT_BIT(STAT_MODEL_FLOPS) | STAT_BIT(STAT_BYTES))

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
enum { FLOW_IN = 1, FLOW_OUT = 2, RUN_ID_BITS = 27 };

static inline void tag(struct event_reader *in, enum tag_kind kind, uint32_t type, uint64_t value)
{
    track_builder_tag(&in->line->events, &in->raw,
                      (struct tag){value, (uint16_t)MIN(type, UINT16_MAX), (uint8_t)kind, true});
}

/* Each process numbers its contexts by itself, except for launches. */
__attribute__((always_inline)) static inline struct tag context_link(struct event_reader *in, enum tag_kind kind)
{
    uint64_t type = bits(in, kind == TAG_PRODUCER ? STAT_PRODUCER_TYPE : STAT_CONSUMER_TYPE);
    uint64_t id = bits(in, kind == TAG_PRODUCER ? STAT_PRODUCER : STAT_CONSUMER);
    uint64_t process = in->plane.is_subprocess ? in->plane.process_id : 0;

    if (kind == TAG_CONSUMER && has(in, STAT_CONSUMER_PROCESS))
        process = bits(in, STAT_CONSUMER_PROCESS);
    if (process == in->reader->main_process_id || type == LINK_GPU_LAUNCH || type == LINK_TPU_LAUNCH)
        process = 0;
    return (struct tag){process ? hash_mix(process, id) : id, (uint16_t)(type & 63), (uint8_t)kind, true};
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
        track_builder_tag(&in->line->events, &in->raw, context_link(in, TAG_PRODUCER));
    if (has(in, STAT_CONSUMER))
        track_builder_tag(&in->line->events, &in->raw, context_link(in, TAG_CONSUMER));
    if (has(in, STAT_CORRELATION))
        tag(in, in->plane.kind == PROCESS_GPU ? TAG_CONSUMER : TAG_PRODUCER, LINK_CORRELATION,
            bits(in, STAT_CORRELATION));
    if (flow & FLOW_OUT)
        tag(in, TAG_PRODUCER, LINK_FLOW, flow_id);
    if (flow & FLOW_IN)
        tag(in, TAG_CONSUMER, LINK_FLOW, flow_id);
    if (in->kind == EVENT_EXECUTOR || in->kind == EVENT_EXECUTOR_WORK)
        tag_pair(in, in->kind == EVENT_EXECUTOR, LINK_EXECUTOR, STAT_ID, STAT_ITERATION);
    if (in->kind == EVENT_REQUEST || in->kind == EVENT_REQUEST_WORK)
        tag_pair(in, in->kind == EVENT_REQUEST, LINK_REQUEST, STAT_REQUEST, STAT_QUEUE_ADDRESS);
    if (has(in, STAT_RUN) && in->plane.kind == PROCESS_TPU)
        tag_program_run(in, TAG_CONSUMER, in->plane.ordinal);
    else if (has(in, STAT_RUN) && (in->kind == EVENT_PROGRAM_ENQUEUE || in->kind == EVENT_PROGRAM_DONE))
        tag_program_run(in, in->kind == EVENT_PROGRAM_DONE ? TAG_CONSUMER : TAG_PRODUCER,
                        bits(in, STAT_DEVICE_ORDINAL));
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
            tag(in, amounts[i].kind, in->plane.has_own_ops ? (uint32_t)bits(in, amounts[i].stat) : 0,
                bits(in, amounts[i].stat));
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
    if (text_of(in, STAT_FUNCTION_CALL))
        tag_function_call(in, text_of(in, STAT_FUNCTION_CALL));

    if ((in->kind == EVENT_TO_DEVICE || in->kind == EVENT_TO_HOST) && has(in, STAT_COPIED))
        tag(in, TAG_COPIED, 1 + (uint32_t)bits(in, STAT_DEVICE_ORDINAL), bits(in, STAT_COPIED));
    else if (in->plane.kind == PROCESS_GPU && text_of(in, STAT_COPIED) &&
             xplane_detail_number(text_of(in, STAT_COPIED), "size") != UNKNOWN)
        tag(in, TAG_COPIED, 0, (uint64_t)xplane_detail_number(text_of(in, STAT_COPIED), "size"));
    if ((in->kind == EVENT_ALLOCATION || in->kind == EVENT_RELEASE) && has(in, STAT_HEAP_BYTES))
        xplane_note_snapshot(in);
}

static void tag_event(struct event_reader *in)
{
    uint64_t stats =
        in->kind == EVENT_PLAIN || in->kind == EVENT_OP_END || in->raw.hidden ? in->stats.present : UINT64_MAX;

    if ((stats & LINK_STATS) || (in->plane.kind == PROCESS_TPU && has(in, STAT_RUN)))
        tag_links(in);
    if (stats & STEP_AND_COST_STATS)
        tag_steps_and_costs(in);
    if ((stats & WORK_STATS) || in->raw.hidden)
        tag_work(in);
    if (in->plane.kind == PROCESS_HOST && has(in, STAT_HLO_OP) && has(in, STAT_RUN))
        in->raw.columns[COLUMN_PROGRAM_RUN] = program_run_column(bits(in, STAT_RUN), bits(in, STAT_PROGRAM));
}

void xplane_release_op(struct event_reader *in, bool has_ended)
{
    if (!in->holds_op)
        return;
    if (!has_ended)
        track_builder_tag(&in->line->events, &in->held_op, in->held_link);
    hand_on(in, &in->held_op);
    in->holds_op = false;
}

static bool ends_held_op(struct event_reader *in)
{
    if (!in->holds_op || in->kind != EVENT_OP_END || !has(in, STAT_CONSUMER) || in->raw.async)
        return false;

    struct tag link = context_link(in, TAG_CONSUMER);

    return link.value == in->held_link.value && link.type == in->held_link.type &&
           range_encloses(raw_span(&in->held_op), raw_span(&in->raw));
}

void xplane_add_tagged_event(struct event_reader *in)
{
    bool is_end = ends_held_op(in);

    xplane_release_op(in, is_end);
    if (is_end)
        in->stats.present &= ~(STAT_BIT(STAT_CONSUMER) | STAT_BIT(STAT_CONSUMER_TYPE));
    if (in->plane.kind == PROCESS_HOST && has(in, STAT_HLO_OP) && has(in, STAT_PRODUCER) && !has(in, STAT_FLOW) &&
        !has(in, STAT_CORRELATION) && in->raw.duration_ps && !in->raw.async) {
        in->holds_op = true;
        in->held_link = context_link(in, TAG_PRODUCER);
        in->stats.present &= ~STAT_BIT(STAT_PRODUCER);
    }
    tag_event(in);
    if (in->holds_op)
        in->held_op = in->raw;
    else
        hand_on(in, &in->raw);
}
