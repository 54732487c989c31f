/* xplane_event.h - one decoded event, on its way from xplane_line.c, which decodes it, to its label and tags. */
#ifndef XPLANE_EVENT_H
#define XPLANE_EVENT_H
#include "load/xplane.h"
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
    bool wants_tags;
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
};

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

void xplane_note_snapshot(struct event_reader *in);
uint32_t xplane_variant_label(struct event_reader *in, uint32_t flags);
void xplane_add_tagged_event(struct event_reader *in);
void xplane_release_op(struct event_reader *in, bool has_ended);
#endif
