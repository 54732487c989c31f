/* strata.h - a memory curve as a stack of curves: one for each role, or for each of the top sources. */
#ifndef STRATA_H
#define STRATA_H
#include "analysis/memory/allocators.h"

/* From the bottom. The first is all that is in no other; by role, each has its role's number. */
enum { STRATUM_PADDING = BUFFER_ROLES, MOST_STRATA };

struct strata {
    const char *names[MOST_STRATA]; /* NULL if it is not in use */
    bool is_by_role;
    const struct stratum_change *changes;
    size_t change_count;
    const struct strata_levels *marks;
};

struct strata_levels {
    int64_t bytes[MOST_STRATA];
};

/* By source if that is asked for, or if no role is known. */
struct strata strata_of_heap(const struct heap *heap, bool by_source, struct arena *arena);
struct strata strata_of_allocator(const struct allocator *allocator, bool by_source, struct arena *arena);

/* They add up to the whole, which is the curve's value at that position. Takes a short, bounded time. */
struct strata_levels strata_at(const struct strata *strata, int64_t position, int64_t whole_bytes);

#endif
