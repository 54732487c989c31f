#include "base/alloc.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void (*fatal_hook)(void);

void fatal_set_hook(void (*hook)(void))
{
    fatal_hook = hook;
}

void claim_exit(void)
{
    static atomic_flag is_claimed = ATOMIC_FLAG_INIT;
    static _Thread_local bool is_ours;

    while (!is_ours && atomic_flag_test_and_set(&is_claimed))
        pause();
    is_ours = true;
}

void fatal(const char *message)
{
    claim_exit();
    if (fatal_hook)
        fatal_hook();
    fprintf(stderr, "xpview: %s\n", message);
    _exit(1);
}

void *xcalloc(size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), size);

    if (!memory)
        fatal("out of memory");
    return memory;
}

void *xmalloc(size_t size)
{
    return xrealloc(NULL, size, 1);
}

void *xrealloc(void *old, size_t count, size_t size)
{
    void *memory = reallocarray(old, MAX(count, 1), size);

    if (!memory)
        fatal("out of memory");
    return memory;
}

void *xrealloc_large(void *old, size_t count, size_t size)
{
    enum { HUGE_PAGE = 2 << 20, MALLOC_HEADER = 64 };

    if (count < HUGE_PAGE / size || count > PTRDIFF_MAX / size)
        return xrealloc(old, count, size);

    /* The kernel aligns a mapping that is a whole number of them. */
    size_t bytes = ((count * size + MALLOC_HEADER) / HUGE_PAGE + 1) * HUGE_PAGE - MALLOC_HEADER;
    char *memory = xrealloc(old, bytes, 1);
    size_t into_page = (uintptr_t)memory % (size_t)getpagesize();

    madvise(memory - into_page, bytes + into_page, MADV_HUGEPAGE);
    return memory;
}

void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

void sort_with(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *), void *with)
{
    if (count > 1)
        qsort_r(items, count, size, compare, with);
}
