/* xplane_event.h - one decoded event, on its way from xplane_line.c, which decodes it, to xplane_tags.c. */
#ifndef XPLANE_EVENT_H
#define XPLANE_EVENT_H
#include "load/xplane.h"

enum { RECENT_VARIANTS = 1024 };

struct event_reader {
    const struct xplane_reader *reader;
    struct plane plane; /* a copy, which spares each event a few loads */
    struct line *line;
    bool are_all_variants; /* each kernel is an op, whatever its stats */
    struct raw_event raw;
    enum event_kind kind;
    struct known_stats stats;
    uint32_t recent_variants[RECENT_VARIANTS]; /* by label: most events are what the last of their name was */
};

static inline uint64_t bits(const struct event_reader *in, enum stat_id id)
{
    return stat_bits(&in->plane, &in->stats, id);
}

static inline bool has(const struct event_reader *in, enum stat_id id)
{
    return has_stat(&in->stats, id);
}

/* The label of an event whose stats say more about it than its metadata does. */
uint32_t xplane_variant_label(struct event_reader *in, uint32_t flags);
void xplane_tag_event(struct event_reader *in);
#endif
