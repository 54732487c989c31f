#include "model/lane.h"

uint32_t lane_longest(const struct lane *lane, struct bucket bucket)
{
    uint32_t longest = bucket.first;

    for (uint32_t i = bucket.first + 1; i < bucket.first + bucket.count; i++)
        if (lane_duration(lane, i) > lane_duration(lane, longest))
            longest = i;
    return longest;
}

static uint32_t search_between(const struct lane *lane, uint32_t low, uint32_t high, int64_t at_ps)
{
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (lane->events[middle].start_ps < at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t lane_first_starting(const struct lane *lane, int64_t at_ps)
{
    return search_between(lane, 0, lane->count, at_ps);
}

uint32_t lane_gallop(const struct lane *lane, uint32_t low, int64_t at_ps)
{
    uint32_t stride = 1;

    for (; stride < lane->count - low && lane->events[low + stride].start_ps < at_ps; stride *= 2)
        low += stride;
    return search_between(lane, low, low + MIN(stride, lane->count - low), at_ps);
}

/* How far the event before `next` runs past the time. */
static int64_t overhang(const struct lane *lane, uint32_t next, int64_t at_ps)
{
    return next ? MAX(lane_span(lane, next - 1).until_ps - at_ps, 0) : 0;
}

uint32_t lane_first_touching(const struct lane *lane, int64_t at_ps)
{
    uint32_t next = lane_first_starting(lane, at_ps);

    return next - (overhang(lane, next, at_ps) > 0);
}

/* Leaves in each bucket's count the first event that starts after it. The searches advance together and without
 * branches, so that their misses of the cache overlap. */
static void find_ends(const struct lane *lane, uint32_t begin, int64_t from_ps, int64_t width_ps, struct bucket *out,
                      size_t n)
{
    uint32_t left = search_between(lane, begin, lane->count, from_ps + (int64_t)n * width_ps) - begin + 1;

    for (size_t i = 0; i < n; i++)
        out[i].count = begin;
    for (; left > 1; left -= left / 2)
        for (size_t i = 0; i < n; i++)
            out[i].count +=
                left / 2 * (lane->events[out[i].count + left / 2 - 1].start_ps < from_ps + (int64_t)(i + 1) * width_ps);
}

void lane_sample(const struct lane *lane, int64_t from_ps, int64_t width_ps, struct bucket *out, size_t n)
{
    uint32_t begin = lane_first_starting(lane, from_ps);
    int64_t carried_in = overhang(lane, begin, from_ps);

    find_ends(lane, begin, from_ps, width_ps, out, n);
    for (size_t i = 0; i < n; i++) {
        from_ps += width_ps;
        uint32_t end = out[i].count, first = begin - (carried_in > 0);
        int64_t carried_out = overhang(lane, end, from_ps);
        int64_t started = lane_busy_before(lane, end) - lane_busy_before(lane, begin);

        out[i] = (struct bucket){carried_in + started - carried_out, first, end - first};
        begin = end;
        carried_in = carried_out;
    }
}
