/* Preloaded, this fails allocation number $FAIL_AT, of the program or of any library. It then creates the file
 * $FAIL_MARK, so that a test can tell when it has tried them all. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static atomic_long left;
static const char *mark;

__attribute__((constructor)) static void arm(void)
{
    const char *number = getenv("FAIL_AT");

    mark = getenv("FAIL_MARK");
    left = number ? strtol(number, NULL, 10) : 0;
}

static bool fails(void)
{
    if (--left != 0 || !mark)
        return false;
    close(creat(mark, 0600));
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : __libc_realloc(ptr, size);
}
