/* draw.h - styles by role, and text and bars that stay inside their cells. All text is made safe here. */
#ifndef DRAW_H
#define DRAW_H
#include <stdbool.h>

#include "base/text.h"

enum { EVENT_COLOURS = 12, PART_COLOURS = 8, HEAT_LEVELS = 5 };

enum style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_STRONG,
    STYLE_ACCENT,
    STYLE_WARNING,
    STYLE_SELECTED,
    STYLE_SELECTED_BAR,
    STYLE_CURSOR, /* the selected event, which must stand out among filled ones */
    STYLE_MATCH,
    STYLE_MATCH_INK,
    STYLE_MUTED, /* an event that does not match */
    STYLE_BLUE,
    STYLE_GREEN,
    STYLE_ORANGE,
    STYLE_PURPLE,
    STYLE_PART,                                    /* of a step, in their order */
    STYLE_HEAT = STYLE_PART + PART_COLOURS,        /* dark text on a colour, from cool to hot */
    STYLE_EVENT = STYLE_HEAT + HEAT_LEVELS,        /* dark text on the event's colour */
    STYLE_EVENT_INK = STYLE_EVENT + EVENT_COLOURS, /* the same colour, as text */
    STYLE_COUNT = STYLE_EVENT_INK + EVENT_COLOURS,
    STYLE_REVERSED = 256, /* add these to any other */
    STYLE_UNDERLINED = 512,
};

struct rect {
    int y, x, height, width;
};

/* These cut rows off an area, as many as it has. */
struct rect take_top(struct rect *area, int height);
struct rect take_bottom(struct rect *area, int height);
/* The same of columns, with a blank one between. */
struct rect take_right(struct rect *area, int width);

/* What is left of one line to write on. */
struct pen {
    int y, x, end;
};

static inline struct pen pen_in(struct rect area, int line)
{
    return (struct pen){area.y + line, area.x, line >= 0 && line < area.height ? area.x + area.width : area.x};
}

void draw_init(void);
bool draw_has_colour(void);

/* One cell of our own glyphs. */
void draw_glyph(int y, int x, int style, const char *shape);
void draw_restyle(int y, int x, int width, int style);
void pen_text(struct pen *pen, int style, const char *text);
__attribute__((format(printf, 3, 4))) void pen_printf(struct pen *pen, int style, const char *format, ...);

/* For a name in a list: if it must be cut, both its ends stay, since its neighbours share one of them. */
void pen_text_ends(struct pen *pen, int style, const char *text);

/* For a path: if it must be cut, its end stays. */
void pen_text_end(struct pen *pen, int style, const char *text);

/* Exactly this many cells; a negative width aligns to the right. */
void pen_field(struct pen *pen, int style, int width, const char *text);
void pen_fill(struct pen *pen, int style, const char *shape);

/* Writes at the right end, and leaves the pen the rest. */
void pen_right(struct pen *pen, int style, const char *text);
void pen_bar(struct pen *pen, int style, int width, double share);

/* A block 0 to 8 eighths high, or wide. */
const char *glyph_rising(int eighths);
const char *glyph_widening(int eighths);

/* "─ title ────" */
void draw_rule(struct rect area, const char *title);

/* Returns the lines that it took. */
int draw_wrapped(struct rect area, int style, const char *text);
#define COMPUTING "Computing; the keys still work."

/* Wrapped, in the middle of an area that has nothing else to show. */
void draw_notice(struct rect area, const char *text);
#endif
