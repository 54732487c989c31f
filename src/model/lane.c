#include "model/lane.h"

enum { BLOCK = 32 };

struct longest {
    int64_t duration_ps;
    uint32_t index;
};

static struct longest longer(struct longest a, struct longest b)
{
    return b.duration_ps > a.duration_ps || (b.duration_ps == a.duration_ps && b.index < a.index) ? b : a;
}

static struct longest scan_longest(const struct lane *lane, uint32_t first, uint32_t end)
{
    struct longest best = {-1, first};

    for (uint32_t i = first; i < end; i++)
        if (lane_duration(lane, i) > best.duration_ps)
            best = (struct longest){lane_duration(lane, i), i};
    return best;
}

void lane_build_index(struct lane *lane, struct arena *arena)
{
    size_t blocks = lane->count / BLOCK;

    if (!blocks)
        return;
    lane->tree = arena_new(arena, struct longest, 2 * blocks);
    for (uint32_t block = 0; block < blocks; block++)
        lane->tree[blocks + block] = scan_longest(lane, block * BLOCK, (block + 1) * BLOCK);
    for (size_t node = blocks - 1; node > 0; node--)
        lane->tree[node] = longer(lane->tree[2 * node], lane->tree[2 * node + 1]);
}

static uint32_t longest_between(const struct lane *lane, uint32_t first, uint32_t end)
{
    uint32_t blocks = lane->count / BLOCK, low = (first + BLOCK - 1) / BLOCK, high = end / BLOCK;

    if (low >= high)
        return scan_longest(lane, first, end).index;
    struct longest best = longer(scan_longest(lane, first, low * BLOCK), scan_longest(lane, high * BLOCK, end));
    for (low += blocks, high += blocks; low < high; low /= 2, high /= 2) {
        if (low % 2)
            best = longer(best, lane->tree[low++]);
        if (high % 2)
            best = longer(best, lane->tree[--high]);
    }
    return best.index;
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

void lane_sample(const struct lane *lane, int64_t from_ps, int64_t width_ps, struct bucket *out, size_t n)
{
    uint32_t begin = lane_first_starting(lane, from_ps);
    int64_t carried_in = overhang(lane, begin, from_ps);

    for (size_t i = 0; i < n; i++) {
        from_ps += width_ps;
        uint32_t end = search_between(lane, begin, lane->count, from_ps), first = begin - (carried_in > 0);
        int64_t carried_out = overhang(lane, end, from_ps);
        int64_t started = lane_busy_before(lane, end) - lane_busy_before(lane, begin);

        out[i] =
            (struct bucket){carried_in + started - carried_out, first, end - first, longest_between(lane, first, end)};
        begin = end;
        carried_in = carried_out;
    }
}
