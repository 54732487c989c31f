/* packed.h - a column of integers that takes 0, 2, 4 or 8 bytes a value, as their spread needs. Starts zeroed. */
#ifndef PACKED_H
#define PACKED_H
#include <stdint.h>

#include "base/arena.h"

struct packed {
    int64_t base;    /* the first value; the others are stored as differences from it */
    int64_t implied; /* the value that needs no storing: base, until another comes */
    void *data;
    uint32_t capacity, width;
};

static inline int64_t packed_get(const struct packed *column, uint32_t index)
{
    if (column->width == 2)
        return column->base + ((int16_t *)column->data)[index];
    if (!column->width)
        return column->base;
    return column->base + (column->width == 4 ? ((int32_t *)column->data)[index] : ((int64_t *)column->data)[index]);
}

void packed_store(struct packed *column, uint32_t index, int64_t value);

static inline void packed_shift(struct packed *column, int64_t by)
{
    column->base += by;
    column->implied += column->width ? 0 : by;
}

/* Gives a column of this many values to the arena. */
void packed_finish(struct packed *column, uint32_t count, struct arena *arena);

/* index is the number of values so far. Values stay within 2^62 of zero. */
__attribute__((always_inline)) static inline void packed_append(struct packed *column, uint32_t index, int64_t value)
{
    int64_t difference = value - column->base;

    if (value == column->implied)
        return;
    if (column->width == 2 && index < column->capacity && difference == (int16_t)difference)
        ((int16_t *)column->data)[index] = (int16_t)difference;
    else if (column->width == 4 && index < column->capacity && difference == (int32_t)difference)
        ((int32_t *)column->data)[index] = (int32_t)difference;
    else
        packed_store(column, index, value);
}
#endif
