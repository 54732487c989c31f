/* packed.h - a column of integers that takes 0, 4 or 8 bytes a value, as their spread needs. Starts zeroed. */
#ifndef PACKED_H
#define PACKED_H
#include <stddef.h>
#include <stdint.h>

struct packed {
    int64_t base; /* the first value; the others are stored as differences from it */
    void *data;
    uint32_t capacity, width;
};

static inline int64_t packed_get(const struct packed *column, uint32_t index)
{
    if (!column->width)
        return column->base;
    return column->base + (column->width == 4 ? ((int32_t *)column->data)[index] : ((int64_t *)column->data)[index]);
}

void packed_store(struct packed *column, uint32_t index, int64_t value);

/* index is the number of values so far. Values stay within 2^62 of zero. */
static inline void packed_append(struct packed *column, uint32_t index, int64_t value)
{
    int64_t difference = value - column->base;

    if (!column->width && !difference)
        return;
    if (column->width == 4 && index < column->capacity && difference == (int32_t)difference)
        ((int32_t *)column->data)[index] = (int32_t)difference;
    else
        packed_store(column, index, value);
}
#endif
