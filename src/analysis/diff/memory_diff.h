/* memory_diff.h - the peaks of a run's allocators and memory plans beside its baseline's, and what they hold. */
#ifndef MEMORY_DIFF_H
#define MEMORY_DIFF_H
#include "analysis/trace/request.h"

/* A peak at depth 0; under it, its buffers of one origin and shape together. */
struct memory_change {
    struct tree_row tree;
    const char *name, *shape;
    int64_t before_bytes, after_bytes, delta_bytes; /* a peak that only one run has is UNKNOWN in the other */
    double change_share;
    uint32_t peak; /* the row's own, or the one that it is under */
};

struct memory_diff {
    struct memory_change *rows;
    size_t count;
    /* The highest peaks, or UNKNOWN: of the allocators if both runs have them, and of the devices' if those grew more.
     */
    int64_t before_bytes, after_bytes;
    const char *subject; /* "peak memory" */
    bool is_planned;
    const char *headline, *note;
};

struct memory_diff memory_diff_compute(struct request *request);
/* Neither the run nor its baseline has any time to compare. */
bool runs_differ_only_in_memory(const struct run *run);

#endif
