/* segments.h - what an allocator has reserved at one snapshot, and where its holes are. */
#ifndef SEGMENTS_H
#define SEGMENTS_H
#include "analysis/memory/allocators.h"

enum { MAP_CELLS = 24 };

struct segment_row {
    const char *host_name, *allocator, *name, *map; /* the last two are for its reader to fill */
    uint64_t address;
    int64_t bytes, used_bytes, free_bytes, largest_free_bytes, blocks;
    double filled[MAP_CELLS]; /* the share in use of each equal part of it */
};

struct segment_rows {
    struct segment_row *items; /* those with most free first; none unless the file states segments */
    size_t count;
    int64_t largest_free_bytes; /* of any; UNKNOWN unless the file states segments */
};

struct segment_rows segments_at(const struct allocator *allocator, int64_t position, struct arena *arena);

#endif
