/* order.h - ranks and medians. */
#ifndef ORDER_H
#define ORDER_H
#include <stddef.h>
#include <stdint.h>

/* Compares two int64_t. */
int by_value(const void *left, const void *right);
/* How many of the sorted values are below the limit. */
size_t count_below(const int64_t *values, size_t count, int64_t limit);
/* Puts the value of this rank in its sorted place, with none greater before it and none smaller after. */
int64_t select_rank(int64_t *values, size_t count, size_t rank);
/* Reorders them. Of an even number, the lower middle one; of none, 0. */
int64_t median_of(int64_t *values, size_t count);

#endif
