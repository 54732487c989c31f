#include "model/lane.h"

enum { BUCKETS_AT_ONCE = 256 };

uint32_t lane_longest(const struct lane *lane, struct bucket bucket)
{
    uint32_t longest = bucket.first;
    int64_t longest_ps = -1;

    for (uint32_t i = bucket.first; i < bucket.first + bucket.count; i++) {
        if (lane->blocks[i / PACKED_BLOCK].longest_ps <= longest_ps)
            i |= PACKED_BLOCK - 1;
        else if (lane_duration(lane, i) > longest_ps)
            longest_ps = lane_duration(lane, longest = i);
    }
    return longest;
}

/* Adds up from the nearer end of the event's block. */
static int64_t busy_before(const struct lane *lane, uint32_t index)
{
    uint32_t block = index / PACKED_BLOCK, first = block * PACKED_BLOCK;
    struct packed durations = lane->columns[COLUMN_DURATION];

    if (index - first > PACKED_BLOCK / 2)
        return lane->blocks[block].busy_through_ps -
               packed_sum(durations, index, MIN(first + PACKED_BLOCK, lane->count));
    return (block ? lane->blocks[block - 1].busy_through_ps : 0) + packed_sum(durations, first, index);
}

int64_t lane_busy_between(const struct lane *lane, uint32_t first, uint32_t end)
{
    if (first / PACKED_BLOCK == end / PACKED_BLOCK)
        return packed_sum(lane->columns[COLUMN_DURATION], first, end);
    return busy_before(lane, end) - busy_before(lane, first);
}

static uint32_t search_between(const struct lane *lane, uint32_t low, uint32_t high, int64_t at_ps)
{
    return packed_search(lane->columns[COLUMN_START], low, high, at_ps);
}

uint32_t lane_first_starting(const struct lane *lane, int64_t at_ps)
{
    return search_between(lane, 0, lane->count, at_ps);
}

uint32_t lane_gallop(const struct lane *lane, uint32_t low, int64_t at_ps)
{
    uint32_t stride = 1;

    for (; stride < lane->count - low && lane_start(lane, low + stride) < at_ps; stride *= 2)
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

static void sample_some(const struct lane *lane, int64_t from_ps, int64_t width_ps, struct bucket *out, size_t n)
{
    uint32_t begin = lane_first_starting(lane, from_ps), ends[BUCKETS_AT_ONCE];
    int64_t carried_in = overhang(lane, begin, from_ps), before_ps = busy_before(lane, begin);

    packed_search_steps(lane->columns[COLUMN_START], begin,
                        search_between(lane, begin, lane->count, from_ps + (int64_t)n * width_ps), from_ps, width_ps,
                        ends, n);
    for (size_t i = 0; i < n; i++) {
        from_ps += width_ps;

        uint32_t end = ends[i], first = begin - (carried_in > 0);
        int64_t carried_out = overhang(lane, end, from_ps);
        int64_t started_ps = end / PACKED_BLOCK == begin / PACKED_BLOCK ? lane_busy_between(lane, begin, end)
                                                                        : busy_before(lane, end) - before_ps;

        out[i] = (struct bucket){carried_in + started_ps - carried_out, first, end - first};
        begin = end;
        before_ps += started_ps;
        carried_in = carried_out;
    }
}

void lane_sample(const struct lane *lane, int64_t from_ps, int64_t width_ps, struct bucket *out, size_t n)
{
    for (size_t done = 0; done < n; done += BUCKETS_AT_ONCE)
        sample_some(lane, from_ps + (int64_t)done * width_ps, width_ps, out + done, MIN(n - done, BUCKETS_AT_ONCE));
}
