/* line_cache.h - stretches of the screen, kept by a hash of all that went into them. Most keys change only a row or
 * two, and the others need not be drawn again. Starts zeroed. */
#ifndef LINE_CACHE_H
#define LINE_CACHE_H
#include <stdint.h>

#include "ui/term/draw.h"

enum { CACHED_LINES = 512 };

struct line_cache {
    struct cached_line *lines[CACHED_LINES];
};

/* Both work on the cells from the pen to its end. False if none are kept under that key. */
bool line_cache_draw(const struct line_cache *cache, uint64_t key, struct pen pen);
void line_cache_keep(struct line_cache *cache, uint64_t key, struct pen pen);
/* The same of each line of an area. Draws all of them or none. */
bool line_cache_draw_area(const struct line_cache *cache, uint64_t key, struct rect area);
void line_cache_keep_area(struct line_cache *cache, uint64_t key, struct rect area);
void line_cache_free(struct line_cache *cache);

#endif
