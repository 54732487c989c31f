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
    uint32_t end; /* of its lane's part in the walk */
};

struct walk {
    VEC(struct walk_step) heap;
    bool only_ops; /* set before any lane is added */
};

static inline void walk_skip_to_op(struct walk_step *step)
{
    while (step->ref.index < step->end && step->track->labels[lane_label(step->lane, step->ref.index)].op == NONE)
        step->ref.index++;
}

void walk_add_lane(struct walk *walk, const struct track *track, uint32_t lane, struct range within);
void walk_add(struct walk *walk, const struct track *track, struct range within);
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
    if (walk->only_ops)
        walk_skip_to_op(top);
    if (top->ref.index < top->end) {
        top->span = lane_span(top->lane, top->ref.index);
        /* Memory is the limit of most walks. */
        __builtin_prefetch(top->lane->events + top->ref.index + 32);
    } else {
        *top = walk->heap.items[--walk->heap.count];
    }
    if (walk->heap.count > 1)
        walk_sift(walk);
    return true;
}
#endif
