#include "base/packed.h"

#include <stdlib.h>

static void write_difference(struct packed *column, uint32_t index, int64_t difference)
{
    if (column->width == 2)
        ((int16_t *)column->data)[index] = (int16_t)difference;
    else if (column->width == 4)
        ((int32_t *)column->data)[index] = (int32_t)difference;
    else
        ((int64_t *)column->data)[index] = difference;
}

static void widen(struct packed *column, uint32_t count, uint32_t width)
{
    struct packed old = *column;

    *column = (struct packed){old.base, INT64_MIN, xcalloc(count + 1, width), count + 1, width};
    for (uint32_t i = 0; old.width && i < count; i++)
        write_difference(column, i, packed_get(&old, i) - old.base);
    free(old.data);
}

void packed_store(struct packed *column, uint32_t index, int64_t value)
{
    if (index == 0) {
        column->base = column->implied = value;
        return;
    }
    int64_t difference = value - column->base;
    uint32_t width = difference == (int16_t)difference ? 2 : difference == (int32_t)difference ? 4 : 8;
    if (width > column->width)
        widen(column, index, width);
    if (index >= column->capacity) {
        column->capacity = (uint32_t)MIN(2 * (uint64_t)index, UINT32_MAX);
        column->data = xrealloc_large(column->data, column->capacity, column->width);
    }
    write_difference(column, index, difference);
}

void packed_finish(struct packed *column, uint32_t count, struct arena *arena)
{
    if (column->data)
        column->data = arena_adopt(arena, xrealloc(column->data, count, column->width));
    column->capacity = count;
}
