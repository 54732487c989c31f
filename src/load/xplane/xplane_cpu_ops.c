/* On the CPU, each run of an op is two events, the op and its end, with a dozen stats between them. Only the ids of the
 * run and of their link differ from the op's last run, so comparing their bytes with that one's spares reading them.
 * The result is that of xplane_add_tagged_event(). */
#include "load/xplane/xplane_event.h"

#define OPS_OTHER_STATS                                                                                                \
    (STAT_BIT(STAT_HLO_MODULE) | STAT_BIT(STAT_OP_NAME) | STAT_BIT(STAT_PROGRAM) | STAT_BIT(STAT_DEVICE_ORDINAL) |     \
     STAT_BIT(STAT_PRODUCER_TYPE))

enum { WORD = sizeof(uint64_t), MOST_WORDS = 12, LONGEST_EVENT = 2 + 127 };

/* The stats of the last event of a name. */
struct stat_pattern {
    uint32_t label;
    uint8_t size;
    uint8_t link_at, run_at; /* where those ids are; only an op has a run */
    uint64_t link_type, program;
    struct {
        uint64_t bits, mask;
    } words[MOST_WORDS];
};

struct known_event {
    const struct stat_pattern *pattern; /* until the next is learnt */
    struct range span;
    uint64_t link;
    const uint8_t *stats, *end;
};

/* Leaves a number's digits out of the comparison, but not its length. Returns where they are; 0 if it has none. */
static uint8_t let_vary(const uint8_t *field, const uint8_t *stats, uint8_t *masks)
{
    const uint8_t *end = field + 2 + field[1];
    uint64_t number;
    const uint8_t *tag = wire_varint_unchecked(field + STAT_HEAD - 1, &number), *digits = tag + 1;

    if (!has_short_head(field) || (*tag != TAG(VALUE_NATURAL, VARINT) && *tag != TAG(VALUE_INTEGER, VARINT)) ||
        wire_varint_unchecked(digits, &number) != end)
        return 0;
    memset(masks + (digits - stats), 0x80, (size_t)(end - digits));
    return (uint8_t)(digits - stats);
}

/* False for an event that has more to say than which op it is, or which it ends. */
static bool learn(struct event_reader *in, uint32_t label, const uint8_t *stats, const uint8_t *end)
{
    enum event_kind kind = in->plane.event_kinds.items[label];
    uint8_t masks[MOST_WORDS * WORD] = {0};

    if (stats > end || end - stats > (ptrdiff_t)sizeof masks || !find_usual_stats(&in->plane, stats, end, &in->stats))
        return false;

    uint64_t ops_sure_stats =
        STAT_BIT(STAT_PRODUCER) | STAT_BIT(STAT_RUN) | (in->wants_tags ? STAT_BIT(STAT_HLO_OP) : 0);
    bool is_op = kind == EVENT_PLAIN && (in->stats.present & ~OPS_OTHER_STATS) == ops_sure_stats;
    bool is_end =
        kind == EVENT_OP_END && (in->stats.present & ~STAT_BIT(STAT_CONSUMER_TYPE)) == STAT_BIT(STAT_CONSUMER);

    if (!is_op && !is_end)
        return false;
    memset(masks, 0xff, (size_t)(end - stats));
    in->raw.label = label;

    struct stat_pattern pattern = {.label = has(in, STAT_HLO_OP) ? xplane_variant_label(in, 0) : label,
                                   .size = (uint8_t)(end - stats),
                                   .link_at =
                                       let_vary(in->stats.fields[is_op ? STAT_PRODUCER : STAT_CONSUMER], stats, masks),
                                   .run_at = is_op ? let_vary(in->stats.fields[STAT_RUN], stats, masks) : 0,
                                   .link_type = bits(in, is_op ? STAT_PRODUCER_TYPE : STAT_CONSUMER_TYPE),
                                   .program = bits(in, STAT_PROGRAM)};

    if (!pattern.link_at || (is_op && !pattern.run_at))
        return false;
    for (size_t i = 0; i < MOST_WORDS; i++) {
        pattern.words[i].bits = wire_word(stats + i * WORD);
        pattern.words[i].mask = wire_word(masks + i * WORD);
    }
    if (!in->pattern_by_label[label])
        in->pattern_by_label[label] = arena_new(&in->patterns, struct stat_pattern, 1);
    *in->pattern_by_label[label] = pattern;
    return true;
}

static inline bool matches(const struct stat_pattern *pattern, const uint8_t *stats, const uint8_t *end)
{
    uint64_t differences = 0;

    if (!pattern || pattern->size != end - stats)
        return false;
    for (size_t i = 0; i * WORD < pattern->size; i++)
        differences |= (wire_word(stats + i * WORD) ^ pattern->words[i].bits) & pattern->words[i].mask;
    return !differences;
}

__attribute__((always_inline)) static inline bool read_known(struct event_reader *in, const uint8_t *field,
                                                             struct known_event *event)
{
    struct event_fields fields;

    if (*field != TAG(4, BYTES) || field[1] + 2 > LONGEST_EVENT)
        return false;
    event->stats = read_usual_fields(field + 2, &fields);
    event->end = field + 2 + field[1];
    if ((fields.offset_ps | fields.duration_ps) >= TIME_LIMIT / 4 ||
        fields.metadata_id >= in->plane.small_event_ids.count)
        return false;

    uint32_t label = in->plane.small_event_ids.items[fields.metadata_id];

    if (label == NONE || (!matches(in->pattern_by_label[label], event->stats, event->end) &&
                          !learn(in, label, event->stats, event->end)))
        return false;
    event->pattern = in->pattern_by_label[label];
    event->span = (struct range){(int64_t)fields.offset_ps, (int64_t)(fields.offset_ps + fields.duration_ps)};
    wire_long_varint(event->stats + event->pattern->link_at, &event->link);
    return true;
}

static inline bool ends(const struct known_event *end, const struct known_event *op)
{
    return !end->pattern->run_at && end->link == op->link && end->pattern->link_type == op->pattern->link_type &&
           range_length(op->span) && range_encloses(op->span, end->span);
}

const uint8_t *xplane_pass_cpu_ops(struct event_reader *in, const uint8_t *at, const uint8_t *window_end,
                                   uint64_t locator)
{
    struct known_event op, end;
    struct raw_event raw = {0};
    uint64_t run;

    if (in->plane.kind != PROCESS_HOST || in->holds_op || locator + (uint64_t)(window_end - at) >= NONE)
        return at;
    if (!in->pattern_by_label)
        in->pattern_by_label = arena_new(&in->patterns, struct stat_pattern *, in->plane.event_kinds.count);
    while (window_end - at >= 2 * (ptrdiff_t)LONGEST_EVENT && read_known(in, at, &op) && op.pattern->run_at &&
           read_known(in, op.end, &end) && ends(&end, &op)) {
        wire_long_varint(op.stats + op.pattern->run_at, &run);
        raw.start_ps = op.span.from_ps;
        raw.duration_ps = range_length(op.span);
        raw.label = op.pattern->label;
        raw.locator = (uint32_t)locator;
        raw.columns[COLUMN_PROGRAM_RUN] = in->wants_tags ? program_run_column(run, op.pattern->program) : 0;
        hand_on(in, &raw);
        hand_on_plain(in, end.span, end.pattern->label, (uint32_t)(locator + (uint64_t)(op.end - at)));
        locator += (uint64_t)(end.end - at);
        at = end.end;
    }
    return at;
}
