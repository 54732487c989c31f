/* order.h - sorts and medians. */
#ifndef ORDER_H
#define ORDER_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef bool index_precedes(const void *context, uint32_t a, uint32_t b);

/* Stable, and cheap when they stand in a few ascending runs, as a trace's do. */
void sort_indices(uint32_t *indices, size_t count, index_precedes *precedes, const void *context);

/* Compares two int64_t. */
int by_value(const void *left, const void *right);
/* Puts the value of this rank in its sorted place, with none greater before it and none smaller after. */
int64_t select_rank(int64_t *values, size_t count, size_t rank);
/* Reorders them. Of an even number, the lower middle one; of none, 0. */
int64_t median_of(int64_t *values, size_t count);

#endif
