/* walk.h - the events of any lanes that touch a range, in order of start, each before those inside it.
 * Starts zeroed. A walk frees itself when it runs out; call walk_stop() only to leave early. */
#ifndef WALK_H
#define WALK_H
#include "model/track.h"

struct walk_step {
    const struct track *track;
    const struct lane *lane;
    struct event_ref ref;
    struct range span;
    uint32_t label;
    uint32_t end; /* of its lane's part in the walk */
};

struct walk {
    VEC(struct walk_step) heap;
    const bool *skipped; /* by label; or NULL. Set it before any lane is added. It may fill up on the way */
};

static inline const struct label *walk_label(const struct walk_step *step)
{
    return &step->track->labels[step->label];
}

/* Reads the first event from the step's own on that the walk takes; false if its lane has none left. */
static inline bool walk_arrive(const struct walk *walk, struct walk_step *step)
{
    const struct lane *lane = step->lane;
    uint32_t index = step->ref.index;

    if (index >= step->end)
        return false;

    uint32_t label = lane_label(lane, index);

    if (walk->skipped && walk->skipped[label]) {
        index = packed_next_kept(lane->columns[COLUMN_LABEL], index + 1, step->end, walk->skipped);
        if (index == step->end)
            return false;
        label = lane_label(lane, index);
    }
    step->span = lane_span(lane, index);
    step->label = label;
    step->ref.index = index;
    return true;
}

void walk_add_lane(struct walk *walk, const struct track *track, uint32_t lane, struct range within);
void walk_add(struct walk *walk, const struct track *track, struct range within);
/* Leaves out the next events, as long as they lie inside a span that has begun. */
void walk_skip_inside(struct walk *walk, struct range outer);
/* Takes, unread, up to `most` events that come right after the one just given, in its lane and all in one block.
 * Returns how many. The walk must leave out none. */
uint32_t walk_take_batch(struct walk *walk, const struct walk_step *last, size_t most);
void walk_stop(struct walk *walk);
void walk_sift(struct walk *walk);

static inline bool walk_next(struct walk *walk, struct walk_step *step)
{
    if (!walk->heap.count) {
        walk_stop(walk);
        return false;
    }
    struct walk_step *top = walk->heap.items;
    *step = *top;
    top->ref.index++;
    if (!walk_arrive(walk, top))
        *top = top[--walk->heap.count];
    /* Most events follow one in their own lane. */
    if (walk->heap.count > 1 && (top->span.from_ps >= top[1].span.from_ps ||
                                 (walk->heap.count > 2 && top->span.from_ps >= top[2].span.from_ps)))
        walk_sift(walk);
    return true;
}
#endif
