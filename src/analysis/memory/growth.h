/* growth.h - memory that a training loop keeps from each step to the next. */
#ifndef GROWTH_H
#define GROWTH_H
#include "analysis/memory/allocators.h"

struct growth {
    int64_t bytes, steps; /* both 0 unless it grows in every step */
    const char *owner;    /* of most of what was kept; or NULL */
};

struct growth growth_until(const struct allocator *allocator, int64_t position);

#endif
