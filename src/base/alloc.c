#include "base/alloc.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static fatal_hook *before_fatal;

fatal_hook *fatal_set_hook(fatal_hook *hook)
{
    fatal_hook *earlier = before_fatal;

    before_fatal = hook;
    return earlier;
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
    if (before_fatal)
        before_fatal();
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
