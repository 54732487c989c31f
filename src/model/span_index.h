/* span_index.h - ranges that may overlap in any way, and those of them that meet a given one, at O(log n) for each that
 * is found. Starts zeroed: add the ranges, then finish it. */
#ifndef SPAN_INDEX_H
#define SPAN_INDEX_H
#include "base/max_tree.h"
#include "model/lane.h"

struct indexed_span {
    struct range span;
    uint32_t id, place; /* the caller's own; `place` may tell apart those with one id */
};

struct span_index {
    VEC(struct indexed_span) all; /* by start, once it is finished */
    struct max_tree ends, negated_ends;
};

/* The arena then owns its memory. */
void span_index_finish(struct span_index *index, struct arena *arena);

/* The next after `last`, in order of start, or the first if that is NULL; NULL at the end. */
const struct indexed_span *span_index_inside(const struct span_index *index, struct range outer,
                                             const struct indexed_span *last);
const struct indexed_span *span_index_around(const struct span_index *index, struct range inner,
                                             const struct indexed_span *last);

struct span_ids {
    VEC(uint32_t) all;
};

/* The ids of those that touch any of the ranges, if only at an end: each once, in ascending order. free() the items. */
struct span_ids span_index_touching(const struct span_index *index, const struct range *ranges, size_t count);
#endif
