/* allocators.h - memory as the allocators reported it at run time, from every snapshot. */
#ifndef ALLOCATORS_H
#define ALLOCATORS_H
#include "analysis/trace/request.h"

struct allocator {
    const char *host_name, *name;
    const struct host *host;
    const struct snapshot *snapshots; /* all of them; a position is an index here */
    int64_t count;
    int64_t first, end; /* those in scope, with the one that is in force when it starts */
    int64_t in_scope, peak_position;
    int64_t peak_bytes, capacity_bytes, lifetime_peak_bytes, peak_at_ps;
    double fragmentation_share, used_share; /* at the peak */
    int64_t reserved_peak_bytes;            /* the highest of its own curve */
};

struct allocators {
    struct allocator *items; /* by host and name */
    size_t count;
    const char *note;
};

struct allocators allocators_compute(struct request *request);
/* The same, sooner, for a caller that wants only their names and what holds at their peaks. */
struct allocators allocator_peaks(struct request *request);
/* NULL if there are none. */
const struct allocator *fullest_allocator(const struct allocators *allocators);
bool allocator_is_in_scope(struct request *request, const struct host *host, const char *name);

/* A device's allocator has its number in its name, and the host's has none. */
static inline bool allocator_serves_a_device(const char *name)
{
    return strpbrk(name, "0123456789");
}

static inline int64_t snapshot_used_bytes(const struct snapshot *snapshot)
{
    return snapshot->heap_bytes + snapshot->stack_bytes;
}

/* A block is live at the positions [first, end). Its snapshot is of its release if its allocation was not seen. */
struct block_life {
    const struct snapshot *block;
    int64_t first, end;
};

struct block_walk {
    const struct allocator *allocator;
    const uint32_t *partners;
    uint32_t base; /* of its snapshots, among the host's */
    int64_t next;
};

/* Yields each block that has an address and a size, once. Call it from a job. */
struct block_walk block_walk_start(const struct allocator *allocator);
bool block_walk_next(struct block_walk *walk, struct block_life *life);

/* Blocks that are alike in all that is known of them. */
struct allocation_row {
    const char *host_name, *allocator, *name, *region, *type, *shape;
    int64_t count, each_bytes, bytes, requested_bytes;
    double used_share;
    int64_t allocated_at_ps, freed_at_ps; /* of the first; UNKNOWN if outside the capture */
    enum buffer_role role;
    const char *role_name, *stack, *source;
};

struct allocation_rows {
    VEC(struct allocation_row) all;
};

/* Adds what is alive just after this snapshot, largest first. With the rest, the rows add up to the memory in use. */
void list_allocations(struct request *request, const struct allocator *allocator, int64_t position,
                      struct allocation_rows *rows);

#endif
