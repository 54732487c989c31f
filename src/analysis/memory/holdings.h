/* holdings.h - what is in memory at one point of a plan or of an allocator's history, in terms that both share. */
#ifndef HOLDINGS_H
#define HOLDINGS_H
#include "analysis/memory/allocators.h"
#include "analysis/memory/heap.h"

/* A buffer, some blocks that are alike, or the rest. Text that is not known is "". */
struct holding {
    const char *name, *stack, *source, *provenance, *shape;
    enum buffer_role role;
    int64_t bytes, count;
    const struct op *op; /* or NULL */
};

/* With no filter, they add up to the whole. */
struct holdings {
    const struct heap *heap; /* one of these, or neither if there is a note */
    const struct allocator *allocator;
    int64_t position, whole_bytes;
    struct holding *items;
    size_t count;
    const char *note;
};

/* `passes` is by buffer, and may be NULL. */
struct holdings holdings_of_heap(const struct heap *heap, int64_t position, const bool *passes, struct arena *arena);
struct holdings holdings_of_allocator(struct request *request, const struct allocator *allocator, int64_t position);

/* At that position, or the peak if it is UNKNOWN: of the largest plan; with none, or if the query names one, of the
 * fullest allocator. */
struct holdings holdings_compute(struct request *request, int64_t asked);

void holdings_by_role(const struct holdings *holdings, int64_t bytes[BUFFER_ROLES]);

/* Its files hold no events or times: dumps, snapshots, device memory profiles or logs. */
bool run_is_of_memory(const struct run *run);

#endif
