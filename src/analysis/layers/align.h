/* align.h - which op of one list stands for which of another, where either may have a few more or other ones. */
#ifndef ALIGN_H
#define ALIGN_H
#include "analysis/layers/sequence.h"

/* What a pair is worth. */
enum { SAME_WORK = 4, SAME_CLASS = 2 };

static inline int likeness_worth(struct likeness a, struct likeness b)
{
    return a.work == b.work ? SAME_WORK : a.op_class == b.op_class ? SAME_CLASS : 0;
}

/* Above 0 if pairs of this worth make a list pass for a pattern of this length. */
static inline int64_t worth_to_spare(int64_t worth, size_t length)
{
    return 5 * worth - 3 * (int64_t)length * SAME_WORK;
}

/* Reads forwards or, with a stride of -1, backwards. */
struct strip {
    const struct likeness *first;
    size_t count;
    ptrdiff_t stride;
};

/* Both set `places`, by op, to an index into the pattern or to NONE, and return the worth of the pairs. They take time
 * in proportion to the lengths, since they look only near the diagonal. */

/* Ops that have only changed places are paired too. */
int64_t align_whole(struct strip ops, struct strip pattern, uint32_t *places);
/* As far from the start of both as it pays. */
int64_t align_start(struct strip ops, struct strip pattern, uint32_t *places);

/* By the times of two layers. */
static inline bool are_of_one_size(double time_ps, double other_ps)
{
    return time_ps <= 2 * other_ps && other_ps <= 2 * time_ps;
}

#endif
