#include "model/walk.h"

#include <stdlib.h>

static bool precedes(const struct walk_step *a, const struct walk_step *b)
{
    if (a->span.from_ps != b->span.from_ps)
        return a->span.from_ps < b->span.from_ps;
    if (a->span.until_ps != b->span.until_ps)
        return a->span.until_ps > b->span.until_ps;
    return a->ref.lane < b->ref.lane;
}

void walk_add_lane(struct walk *walk, const struct track *track, uint32_t lane, struct range within)
{
    struct event_ref ref = {lane, lane_first_touching(&track->lanes[lane], within.from_ps)};
    uint32_t end = lane_next_starting(&track->lanes[lane], ref.index, within.until_ps);
    struct walk_step step = {track, &track->lanes[lane], ref, NO_TIME, NONE, end};

    if (!walk_arrive(walk, &step))
        return;
    size_t at = walk->heap.count;
    vec_push(&walk->heap, step);
    for (; at && precedes(&step, &walk->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
        walk->heap.items[at] = walk->heap.items[(at - 1) / 2];
    walk->heap.items[at] = step;
}

void walk_add(struct walk *walk, const struct track *track, struct range within)
{
    for (uint32_t lane = 0; lane < track->lane_count; lane++)
        walk_add_lane(walk, track, lane, within);
}

void walk_sift(struct walk *walk)
{
    struct walk_step *heap = walk->heap.items, sinking = heap[0];
    size_t at = 0;

    for (size_t child = 1; child < walk->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < walk->heap.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &sinking))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

void walk_skip_inside(struct walk *walk, struct range outer)
{
    for (struct walk_step *top = walk->heap.items;
         walk->heap.count && top->span.from_ps < outer.until_ps && top->span.until_ps <= outer.until_ps;) {
        /* The last that starts inside may end outside. */
        uint32_t beyond = lane_next_starting(top->lane, top->ref.index + 1, outer.until_ps);

        top->ref.index = MAX(top->ref.index + 1, beyond - 1);
        if (!walk_arrive(walk, top))
            *top = top[--walk->heap.count];
        walk_sift(walk);
    }
}

uint32_t walk_take_batch(struct walk *walk, const struct walk_step *last, size_t most)
{
    struct walk_step *top = walk->heap.items;

    if (!walk->heap.count || top->lane != last->lane)
        return 0;

    uint32_t first = top->ref.index,
             end = MIN(top->end, first + (uint32_t)MIN(most, PACKED_BLOCK - first % PACKED_BLOCK));

    for (size_t other = 1; other < MIN(walk->heap.count, 3); other++)
        end = packed_search(top->lane->columns[COLUMN_START], first, end, top[other].span.from_ps);
    top->ref.index = end;
    if (!walk_arrive(walk, top))
        *top = top[--walk->heap.count];
    walk_sift(walk);
    return end - first;
}

void walk_stop(struct walk *walk)
{
    free(walk->heap.items);
    *walk = (struct walk){0};
}
