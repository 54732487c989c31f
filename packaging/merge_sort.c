/* qsort for the static program. musl's is a smoothsort, which takes several times as long as glibc's merge sort
 * over a table of events, and leaves ties in another order. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

struct sorting {
    size_t size;
    int (*compare)(const void *, const void *, void *);
    void *with;
    char *spare; /* holds half of the items */
};

/* A copy of a constant size is one move instead of a call. */
static void copy_item(char *to, const char *from, size_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, size);
}

static void merge_sort(const struct sorting *how, char *items, size_t count)
{
    size_t size = how->size, half = count / 2;
    char *right = items + half * size, *right_end = items + count * size;
    char *left = how->spare, *left_end = left + half * size;

    if (count < 2)
        return;
    merge_sort(how, items, half);
    merge_sort(how, right, count - half);
    if (how->compare(right - size, right, how->with) <= 0)
        return;
    memcpy(left, items, half * size);
    for (char *out = items; left < left_end; out += size) {
        char **least = right < right_end && how->compare(left, right, how->with) > 0 ? &right : &left;

        copy_item(out, *least, size);
        *least += size;
    }
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void qsort_r(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *), void *with)
{
    struct sorting how = {size, compare, with, xrealloc(NULL, count / 2, size)};

    merge_sort(&how, items, count);
    free(how.spare);
}

struct plain_comparison {
    int (*compare)(const void *, const void *);
};

static int compare_plainly(const void *left, const void *right, void *with)
{
    return ((struct plain_comparison *)with)->compare(left, right);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    qsort_r(items, count, size, compare_plainly, &(struct plain_comparison){compare});
}
