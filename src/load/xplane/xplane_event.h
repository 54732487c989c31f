/* xplane_event.h - one decoded event, on its way from xplane_line.c, which decodes it, to its label and tags. */
#ifndef XPLANE_EVENT_H
#define XPLANE_EVENT_H
#include "load/xplane/xplane.h"
#include "model/event_queue.h"

struct peak_event {
    uint64_t used_bytes;
    int64_t at_ps;
    bool frees;
};

struct event_reader {
    const struct xplane_reader *reader;
    struct plane plane; /* a copy, which spares each event a few loads */
    struct line *line;
    struct event_queue *queue; /* NULL if events go straight to the line */
    uint64_t at;               /* in the file */
    bool wants_tags, locates_all;
    bool are_all_variants; /* each kernel is an op, whatever its stats */

    uint64_t locator; /* whole, where the raw event has only 32 bits */
    struct raw_event raw;
    enum event_kind kind;
    struct known_stats stats;
    struct idmap variant_by_stats;  /* by a hash of all that goes into one */
    struct idmap peak_by_allocator; /* by a hash of its stat */
    VEC(struct peak_event) peaks;   /* in step with the line's */

    /* On the CPU, XLA links each op to a marker of its end. Nearly always that comes next and lies inside the op, and
     * then the link says nothing. So an op is held back, without its link, until the next event tells. */
    bool holds_op;
    struct raw_event held_op;
    struct tag held_link;
    struct stat_pattern **pattern_by_label; /* of such ops and ends */
    struct arena patterns;
};

/* Every writer puts the fields once and in order. These count on that and on the window's slack, check afterwards,
 * and are false for any other event. A stat costs a look at its id. */
static inline bool find_usual_stats(const struct plane *plane, const uint8_t *at, const uint8_t *end,
                                    struct known_stats *stats)
{
    const uint8_t *known_by_id = plane->event_stat_ids.items;
    uint64_t present = 0, size, id;

    for (const uint8_t *field = at; at < end; field = at += size) {
        if (__builtin_expect((wire_word(at) & 0x80ff80ffU) == (TAG(4, BYTES) | TAG(1, VARINT) << 16), 1)) {
            size = at[1] + 2U;
            id = at[3];
            if (size <= STAT_HEAD)
                return false;
        } else {
            at = wire_varint_unchecked(at + 1, &size);
            if (*field != TAG(4, BYTES) || at > end || size > (size_t)(end - at) || *at != TAG(1, VARINT) ||
                wire_varint_unchecked(at + 1, &id) >= at + size || id >= plane->event_stat_ids.count)
                return false;
        }
        id = known_by_id[id];
        present |= STAT_BIT(id);
        stats->fields[id] = field;
    }
    stats->present = present & ~STAT_BIT(STAT_OTHER);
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
        at = wire_long_varint(at + 1, &out->offset_ps);
    if (__builtin_expect(*at == TAG(3, VARINT), 1))
        at = wire_long_varint(at + 1, &out->duration_ps);
    return at;
}

__attribute__((always_inline)) static inline uint64_t bits(const struct event_reader *in, enum stat_id id)
{
    return stat_bits(&in->plane, &in->stats, id);
}

static inline bool has(const struct event_reader *in, enum stat_id id)
{
    return has_stat(&in->stats, id);
}

/* NULL if it is absent or empty. */
static inline const char *text_of(struct event_reader *in, enum stat_id id)
{
    const char *value = has(in, id) ? stat_text(&in->plane, &in->stats, id, &in->line->strings) : "";

    return *value ? value : NULL;
}

static inline uint32_t root_level(const struct event_reader *in)
{
    int64_t level = (int64_t)bits(in, STAT_ROOT);

    return level > 0 ? (uint32_t)MIN(level, 255) : in->kind == EVENT_OUTER_ROOT ? 2 : in->kind == EVENT_ROOT;
}

static inline uint64_t field_hash(const uint8_t *field)
{
    uint64_t tag, size = field[1];

    if (has_short_head(field) && size < sizeof size)
        return wire_word(field + 2) << (8 * (sizeof size - size) & 63) | size;
    field = wire_varint_unchecked(wire_varint_unchecked(field, &tag), &size);
    return hash_bytes(field, size);
}

static inline void hand_on(struct event_reader *in, const struct raw_event *event)
{
    if (in->queue)
        event_queue_add(in->queue, event);
    else
        track_builder_add(&in->line->events, event);
}

static inline void hand_on_plain(struct event_reader *in, struct range span, uint32_t label, uint32_t locator)
{
    if (in->queue)
        vec_push(&in->queue->events, (struct queued_event){span, label, locator});
    else
        track_builder_add_plain(&in->line->events, span, label, locator);
}

/* Runs that count up stay close together, and so pack well. */
static inline int64_t program_run_column(uint64_t run, uint64_t program)
{
    return 1 + (int64_t)(uint32_t)(hash_mix(run >> 32, program) + run);
}

/* Reads the ops that start here, as long as each has its end right after it. Returns where it stopped. */
const uint8_t *xplane_pass_cpu_ops(struct event_reader *in, const uint8_t *at, const uint8_t *window_end,
                                   uint64_t locator);
void xplane_note_snapshot(struct event_reader *in);
uint32_t xplane_variant_label(struct event_reader *in, uint32_t flags);
void xplane_add_tagged_event(struct event_reader *in);
void xplane_release_op(struct event_reader *in, bool has_ended);
#endif
