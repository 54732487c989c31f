/* order.h - a stable sort of indices that costs little when they stand in a few ascending runs, as a trace's do. */
#ifndef ORDER_H
#define ORDER_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool index_precedes(const void *context, uint32_t a, uint32_t b);

void sort_indices(uint32_t *indices, size_t count, index_precedes *precedes, const void *context);

#endif
