#include "base/order.h"

#include "base/alloc.h"
#include "base/idmap.h"

int by_value(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

size_t count_below(const int64_t *values, size_t count, int64_t limit)
{
    size_t low = 0;

    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (values[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves those up to the limit to the front, and counts them. It has no branch on the values, which would mispredict. */
static size_t partition(int64_t *values, size_t count, int64_t limit)
{
    size_t front = 0;

    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];

        values[i] = values[front];
        values[front] = value;
        front += value <= limit;
    }
    return front;
}

int64_t select_rank(int64_t *values, size_t count, size_t rank)
{
    for (uint64_t random = 1; count > 1;) {
        random = hash_mix(random, count);
        int64_t pivot = values[random % count];
        size_t front = partition(values, count, pivot);

        if (rank >= front) {
            values += front;
            count -= front;
            rank -= front;
        } else if (front < count) {
            count = front;
        } else {
            /* The pivot is the greatest, so set all of its equals aside. */
            count = pivot > INT64_MIN ? partition(values, count, pivot - 1) : 0;
            if (rank >= count)
                break;
        }
    }
    return values[rank];
}

int64_t median_of(int64_t *values, size_t count)
{
    return count ? select_rank(values, count, (count - 1) / 2) : 0;
}
