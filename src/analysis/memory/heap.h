/* heap.h - the compiler's memory plan for a program, replayed. The x axis is a position in the plan, not time:
 * point i is the memory in use before the plan's event i. */
#ifndef HEAP_H
#define HEAP_H
#include "analysis/trace/request.h"

struct heaps {
    struct heap *items; /* largest peak first */
    size_t count;
    const char *note; /* why there are none, or what is wrong with one; else NULL */
};

/* Of each program in scope: in the query's memory space, or in each that it uses. */
struct heaps heaps_compute(struct request *request, bool every_space);

static inline bool buffer_is_live(const struct buffer *buffer, int64_t position)
{
    return buffer->first <= position && position <= buffer->last;
}

bool buffer_passes(struct matcher *matcher, const struct buffer *buffer);

/* At the peak; or UNKNOWN. */
static inline int64_t heap_padding_bytes(const struct heap *heap)
{
    return heap->peak_unpadded_bytes == UNKNOWN ? UNKNOWN : MAX(heap->peak_bytes - heap->peak_unpadded_bytes, 0);
}

const char *memory_space_name(int64_t space);
#endif
