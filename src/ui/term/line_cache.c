#include "ui/term/line_cache.h"

#include <curses.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/idmap.h"

struct cached_line {
    uint64_t key;
    int width;
    cchar_t cells[];
};

static bool is_kept(const struct line_cache *cache, uint64_t key, struct pen pen)
{
    const struct cached_line *line = cache->lines[key % CACHED_LINES];

    return line && line->key == key && line->width == pen.end - pen.x;
}

bool line_cache_draw(const struct line_cache *cache, uint64_t key, struct pen pen)
{
    const struct cached_line *line = cache->lines[key % CACHED_LINES];

    /* ncurses would add the style in force to each cell. */
    attrset(A_NORMAL);
    return is_kept(cache, key, pen) && mvadd_wchnstr(pen.y, pen.x, line->cells, line->width) == OK;
}

void line_cache_keep(struct line_cache *cache, uint64_t key, struct pen pen)
{
    struct cached_line **line = &cache->lines[key % CACHED_LINES];
    int width = MAX(pen.end - pen.x, 0);

    free(*line);
    *line = xcalloc(1, sizeof **line + ((size_t)width + 1) * sizeof(cchar_t));
    (*line)->key = key;
    (*line)->width = mvin_wchnstr(pen.y, pen.x, (*line)->cells, width) == OK ? width : -1;
}

static uint64_t key_of_line(uint64_t key, struct rect area, int line)
{
    return hash_mix(key, (uint64_t)area.height) + (uint64_t)line;
}

bool line_cache_draw_area(const struct line_cache *cache, uint64_t key, struct rect area)
{
    for (int line = 0; line < area.height; line++)
        if (!is_kept(cache, key_of_line(key, area, line), pen_in(area, line)))
            return false;
    for (int line = 0; line < area.height; line++)
        line_cache_draw(cache, key_of_line(key, area, line), pen_in(area, line));
    return true;
}

void line_cache_keep_area(struct line_cache *cache, uint64_t key, struct rect area)
{
    for (int line = 0; line < area.height; line++)
        line_cache_keep(cache, key_of_line(key, area, line), pen_in(area, line));
}

void line_cache_free(struct line_cache *cache)
{
    for (size_t i = 0; i < CACHED_LINES; i++)
        free(cache->lines[i]);
}
