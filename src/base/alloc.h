/* alloc.h - allocation that cannot fail, and growing arrays. Check a size that comes from a file first. */
#ifndef ALLOC_H
#define ALLOC_H
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The hook runs before a fatal message is printed, to give the terminal back. Returns the one that it replaces. */
typedef void fatal_hook(void);
fatal_hook *fatal_set_hook(fatal_hook *hook);
_Noreturn void fatal(const char *message);

/* One thread ends the program: memory may run out for several at once, or while the user quits. Others wait here. */
void claim_exit(void);

void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xrealloc(void *old, size_t count, size_t size);

/* qsort and qsort_r for arrays that may be empty, and so NULL. */
void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
void sort_with(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *), void *with);

/* Starts zeroed; free() its items, or hand them to an arena. */
#define VEC(type)                                                                                                      \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
#define vec_reserve(vec, more)                                                                                         \
    ((vec)->count + (more) <= (vec)->capacity                                                                          \
         ? (void)0                                                                                                     \
         : (void)((vec)->capacity = 2 * (vec)->count + (more) + 3,                                                     \
                  (vec)->items = xrealloc((vec)->items, (vec)->capacity, sizeof *(vec)->items)))
#define vec_push(vec, ...) (vec_reserve(vec, 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)
#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
#define vec_sort(vec, compare) sort((vec)->items, (vec)->count, sizeof *(vec)->items, compare)
#endif
