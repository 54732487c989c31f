#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_BLOCK = 1024, LARGEST_BLOCK = 64 * 1024 };

void *arena_adopt(struct arena *arena, void *memory)
{
    vec_push(&arena->blocks, memory);
    return memory;
}

void arena_merge(struct arena *into, struct arena *from)
{
    for (size_t i = 0; i < from->blocks.count; i++)
        arena_adopt(into, from->blocks.items[i]);
    from->blocks.count = 0;
    arena_free(from);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > LARGEST_BLOCK / 4)
        return arena_adopt(arena, xcalloc(count, size));
    bytes = (MAX(bytes, 1) + 7) & ~(size_t)7;
    if (bytes > arena->left) {
        arena->left = MAX(bytes, MIN(SMALLEST_BLOCK * (arena->blocks.count + 1), LARGEST_BLOCK));
        arena->next = arena_adopt(arena, xcalloc(arena->left, 1));
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);

    return length ? memcpy(copy, text, length) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char usual[256];
    va_list args;

    va_start(args, format);
    size_t size = (size_t)vsnprintf(usual, sizeof usual, format, args) + 1;
    va_end(args);
    char *text = arena_alloc(arena, size, 1);
    if (size <= sizeof usual)
        return memcpy(text, usual, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void arena_free(struct arena *arena)
{
    for (size_t i = 0; i < arena->blocks.count; i++)
        free(arena->blocks.items[i]);
    free(arena->blocks.items);
    *arena = (struct arena){0};
}
