/* spans.h - a set of moments, as sorted ranges that do not touch. Starts zeroed; free() its items. */
#ifndef SPANS_H
#define SPANS_H
#include "model/lane.h"

struct spans {
    struct range *items;
    size_t count, capacity;
    bool unsettled;
};

/* Cheap in order of start. After any other order, call spans_settle() before using the set. */
static inline void spans_add(struct spans *spans, struct range range)
{
    struct range *last = spans->count ? vec_last(spans) : NULL;

    if (!range_length(range))
        return;
    if (last && range.from_ps >= last->from_ps && range.from_ps <= last->until_ps) {
        last->until_ps = MAX(last->until_ps, range.until_ps);
        return;
    }
    spans->unsettled |= last && range.from_ps < last->from_ps;
    vec_push(spans, range);
}

void spans_settle(struct spans *spans);
void spans_unite(struct spans *spans, const struct spans *other);
void spans_subtract(struct spans *spans, const struct spans *other);
/* A new set. */
struct spans spans_common(const struct spans *a, const struct spans *b);

/* The first range that ends after the moment; count if there is none. */
size_t spans_first_after(const struct spans *spans, int64_t at_ps);
size_t spans_gallop(const struct spans *spans, size_t low, int64_t at_ps);

/* The same, for a caller that knows it to be `low` or soon after. */
static inline size_t spans_next_after(const struct spans *spans, size_t low, int64_t at_ps)
{
    return low < spans->count && spans->items[low].until_ps <= at_ps ? spans_gallop(spans, low, at_ps) : low;
}

int64_t spans_time_in(const struct spans *spans, struct range within);
/* The same, with no search if the range is near the one before. *near starts as 0. */
int64_t spans_time_near(const struct spans *spans, struct range within, size_t *near);

/* Gathers many settled sets into one, pair by pair, so that no span is merged more than a few times. Starts zeroed. */
struct span_pile {
    VEC(struct spans) sets; /* each under half the size of the one before */
};

/* Takes over the set's items. */
void span_pile_add(struct span_pile *pile, struct spans spans);
struct spans span_pile_finish(struct span_pile *pile);

#endif
