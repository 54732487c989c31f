#include "ui/term/draw.h"

#include <curses.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/alloc.h"

enum { DEFAULT = -1, INK_256 = 16, LINE_BYTES = 4096 };

/* Text keeps the terminal's own colours, and the rest are mid-tones, so one palette serves light and dark. */
struct look {
    short rich[2], basic[2]; /* foreground and background, with 256 colours and with 8 */
    attr_t coloured, monochrome;
};

/* clang-format off */
static const struct look looks[STYLE_EVENT] = {
    [STYLE_PLAIN]          = {{DEFAULT, DEFAULT}, {DEFAULT, DEFAULT},         A_NORMAL,           A_NORMAL},
    [STYLE_DIM]            = {{244, DEFAULT},     {DEFAULT, DEFAULT},         A_NORMAL,           A_NORMAL},
    [STYLE_STRONG]         = {{DEFAULT, DEFAULT}, {DEFAULT, DEFAULT},         A_BOLD,             A_BOLD},
    [STYLE_ACCENT]         = {{32, DEFAULT},      {COLOR_CYAN, DEFAULT},      A_BOLD,             A_BOLD},
    [STYLE_WARNING]        = {{166, DEFAULT},     {COLOR_RED, DEFAULT},       A_BOLD,             A_BOLD},
    [STYLE_SELECTED]       = {{231, 25},          {COLOR_WHITE, COLOR_BLUE},  A_BOLD,             A_REVERSE},
    [STYLE_SELECTED_BAR]   = {{117, 25},          {COLOR_CYAN, COLOR_BLUE},   A_NORMAL,           A_NORMAL},
    [STYLE_CURSOR]         = {{DEFAULT, DEFAULT}, {DEFAULT, DEFAULT},         A_REVERSE | A_BOLD, A_BOLD | A_UNDERLINE},
    [STYLE_MATCH]          = {{INK_256, 220},     {COLOR_BLACK, COLOR_YELLOW}, A_NORMAL,          A_REVERSE | A_BOLD | A_UNDERLINE},
    [STYLE_MATCH_INK]      = {{178, DEFAULT},     {COLOR_YELLOW, DEFAULT},    A_BOLD,             A_BOLD | A_UNDERLINE},
    [STYLE_MUTED]          = {{INK_256, 246},     {COLOR_BLACK, COLOR_WHITE}, A_NORMAL,           A_REVERSE},
    [STYLE_BLUE]           = {{68, DEFAULT},      {COLOR_BLUE, DEFAULT},      A_NORMAL,           A_NORMAL},
    [STYLE_GREEN]          = {{71, DEFAULT},      {COLOR_GREEN, DEFAULT},     A_NORMAL,           A_NORMAL},
    [STYLE_ORANGE]         = {{173, DEFAULT},     {COLOR_RED, DEFAULT},       A_NORMAL,           A_NORMAL},
    [STYLE_PURPLE]         = {{103, DEFAULT},     {COLOR_MAGENTA, DEFAULT},   A_NORMAL,           A_NORMAL},
    [STYLE_PART + 0]       = {{68, DEFAULT},      {COLOR_BLUE, DEFAULT},      A_NORMAL,           A_NORMAL},
    [STYLE_PART + 1]       = {{134, DEFAULT},     {COLOR_MAGENTA, DEFAULT},   A_NORMAL,           A_NORMAL},
    [STYLE_PART + 2]       = {{37, DEFAULT},      {COLOR_CYAN, DEFAULT},      A_NORMAL,           A_NORMAL},
    [STYLE_PART + 3]       = {{172, DEFAULT},     {COLOR_YELLOW, DEFAULT},    A_NORMAL,           A_NORMAL},
    [STYLE_PART + 4]       = {{167, DEFAULT},     {COLOR_RED, DEFAULT},       A_NORMAL,           A_NORMAL},
    [STYLE_PART + 5]       = {{71, DEFAULT},      {COLOR_GREEN, DEFAULT},     A_NORMAL,           A_NORMAL},
    [STYLE_PART + 6]       = {{143, DEFAULT},     {COLOR_WHITE, DEFAULT},     A_NORMAL,           A_NORMAL},
    [STYLE_PART + 7]       = {{244, DEFAULT},     {DEFAULT, DEFAULT},         A_NORMAL,           A_NORMAL},
    [STYLE_HEAT + 0]       = {{INK_256, 152},     {COLOR_BLACK, COLOR_CYAN},  A_NORMAL,           A_NORMAL},
    [STYLE_HEAT + 1]       = {{INK_256, 187},     {COLOR_BLACK, COLOR_GREEN}, A_NORMAL,           A_NORMAL},
    [STYLE_HEAT + 2]       = {{INK_256, 222},     {COLOR_BLACK, COLOR_YELLOW}, A_NORMAL,           A_NORMAL},
    [STYLE_HEAT + 3]       = {{INK_256, 215},     {COLOR_BLACK, COLOR_MAGENTA}, A_NORMAL,           A_NORMAL},
    [STYLE_HEAT + 4]       = {{INK_256, 203},     {COLOR_BLACK, COLOR_RED},   A_NORMAL,           A_BOLD},
};
/* clang-format on */

static attr_t attributes[STYLE_COUNT];
static bool coloured;

static struct look look_of(int style)
{
    static const short rich[EVENT_COLOURS] = {110, 114, 180, 174, 146, 73, 143, 182, 108, 216, 75, 139};
    static const short basic[] = {COLOR_CYAN, COLOR_GREEN, COLOR_MAGENTA, COLOR_YELLOW};

    if (style < STYLE_EVENT)
        return looks[style];
    int colour = (style - STYLE_EVENT) % EVENT_COLOURS;
    if (style >= STYLE_EVENT_INK)
        return (struct look){{rich[colour], DEFAULT}, {basic[colour % 4], DEFAULT}, A_NORMAL, A_NORMAL};
    return (struct look){{INK_256, rich[colour]}, {COLOR_BLACK, basic[colour % 4]}, A_NORMAL, A_REVERSE};
}

void draw_init(void)
{
    const char *no_colour = getenv("NO_COLOR");

    coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK &&
               COLOR_PAIRS > STYLE_COUNT;
    for (int style = 0; style < STYLE_COUNT; style++) {
        struct look look = look_of(style);
        /* A direct-colour terminal would read the numbers of the larger palette as shades of blue. */
        const short *pair = COLORS == 256 ? look.rich : look.basic;

        attributes[style] = coloured ? look.coloured : look.monochrome;
        if (coloured && (pair[0] != DEFAULT || pair[1] != DEFAULT) && init_pair((short)style, pair[0], pair[1]) == OK)
            attributes[style] |= (attr_t)COLOR_PAIR(style);
    }
}

bool draw_has_colour(void)
{
    return coloured;
}

struct rect take_top(struct rect *area, int height)
{
    struct rect taken = {area->y, area->x, CLAMP(height, 0, area->height), area->width};

    area->y += taken.height;
    area->height -= taken.height;
    return taken;
}

struct rect take_bottom(struct rect *area, int height)
{
    height = CLAMP(height, 0, area->height);
    area->height -= height;
    return (struct rect){area->y + area->height, area->x, height, area->width};
}

struct rect take_right(struct rect *area, int width)
{
    width = CLAMP(width, 0, area->width);

    struct rect right = {area->y, area->x + area->width - width, area->height, width};

    area->width -= MIN(width + 1, area->width);
    return right;
}

void draw_glyph(int y, int x, int style, const char *shape)
{
    wchar_t wide[LINE_BYTES];
    int length = 0;

    /* ncurses would decode it through the locale, which costs more than all the rest of a cell. */
    while (*shape && length < LINE_BYTES)
        wide[length++] = text_decode(&shape);
    attrset((int)(attributes[style % STYLE_REVERSED] | (style & STYLE_REVERSED ? A_REVERSE : 0) |
                  (style & STYLE_UNDERLINED ? A_UNDERLINE : 0)));
    mvaddnwstr(y, x, wide, length);
}

void draw_restyle(int y, int x, int width, int style)
{
    if (width > 0)
        mvchgat(y, x, width, attributes[style] & ~A_COLOR, (short)PAIR_NUMBER((int)attributes[style]), NULL);
}

void pen_text(struct pen *pen, int style, const char *text)
{
    char fitted[LINE_BYTES];
    int cells = text_fit(fitted, sizeof fitted, text, pen->end - pen->x);

    if (cells)
        draw_glyph(pen->y, pen->x, style, fitted);
    pen->x += cells;
}

void pen_printf(struct pen *pen, int style, const char *format, ...)
{
    char text[LINE_BYTES];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    pen_text(pen, style, text);
}

void pen_text_end(struct pen *pen, int style, const char *text)
{
    int excess = text_width(text) - (pen->end - pen->x);

    if (excess > 0) {
        pen_text(pen, style, glyph("…", "~"));
        for (; excess >= 0 && *text; excess--)
            text_decode(&text);
    }
    pen_text(pen, style, text);
}

void pen_text_ends(struct pen *pen, int style, const char *text)
{
    int room = pen->end - pen->x;

    if (text_width(text) > room && room > 8) {
        size_t head = text_prefix(text, room / 2);

        pen_printf(pen, style, "%.*s", (int)head, text);
        text += head;
    }
    pen_text_end(pen, style, text);
}

void pen_fill(struct pen *pen, int style, const char *shape)
{
    char run[LINE_BYTES];
    size_t length = strlen(shape);

    /* A call of ncurses costs several times what a cell does. */
    while (pen->x < pen->end) {
        int cells = MIN(pen->end - pen->x, (int)((sizeof run - 1) / length));

        for (int i = 0; i < cells; i++)
            memcpy(run + (size_t)i * length, shape, length);
        run[(size_t)cells * length] = '\0';
        draw_glyph(pen->y, pen->x, style, run);
        pen->x += cells;
    }
}

void pen_field(struct pen *pen, int style, int width, const char *text)
{
    struct pen field = {pen->y, pen->x, MIN(pen->x + abs(width), pen->end)};

    pen->x = MAX(field.end, pen->x);
    if (width < 0)
        pen_right(&field, style, text);
    else
        pen_text(&field, style, text);
    pen_fill(&field, style, " ");
}

void pen_right(struct pen *pen, int style, const char *text)
{
    struct pen right = {pen->y, MAX(pen->end - text_width(text), pen->x), pen->end};

    pen->end = MIN(right.x, pen->end);
    pen_text(&right, style, text);
}

const char *glyph_rising(int eighths)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {" ", "_", ".", ":", "-", "=", "+", "*", "#"};

    return glyph(blocks[CLAMP(eighths, 0, 8)], plain[CLAMP(eighths, 0, 8)]);
}

const char *glyph_widening(int eighths)
{
    static const char *const blocks[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};

    return glyph(blocks[CLAMP(eighths, 0, 8)], eighths <= 0 ? " " : eighths < 5 ? "-" : "#");
}

void pen_bar(struct pen *pen, int style, int width, double share)
{
    int eighths = share > 0 ? (int)lround(fmin(share, 1) * width * 8) : 0;
    const int ends[] = {eighths / 8, (eighths + 7) / 8, width}, fills[] = {8, eighths % 8, 0}, start = pen->x;

    for (size_t i = 0; i < COUNT(ends); i++) {
        struct pen part = {pen->y, pen->x, MIN(start + ends[i], pen->end)};

        pen_fill(&part, style, glyph_widening(fills[i]));
        pen->x = part.x;
    }
}

void draw_rule(struct rect area, const char *title)
{
    struct pen pen = pen_in(area, 0);

    pen_text(&pen, STYLE_DIM, glyph("─", "-"));
    if (*title)
        pen_printf(&pen, STYLE_STRONG, " %s ", title);
    pen_fill(&pen, STYLE_DIM, glyph("─", "-"));
}

void draw_notice(struct rect area, const char *text)
{
    char line[LINE_BYTES];

    for (int y = area.height / 3; *text && y < area.height; y++) {
        size_t length = text_wrap(text, CLAMP(area.width - 4, 1, 100));
        struct pen pen = pen_in(area, y);

        snprintf(line, sizeof line, "%.*s", (int)length, text);
        pen.x += MAX(area.width - text_width(line), 0) / 2;
        pen_text(&pen, STYLE_DIM, line);
        text += length;
    }
}

int draw_wrapped(struct rect area, int style, const char *text)
{
    int line = 0;

    for (; *text && line < area.height; line++) {
        size_t length = line + 1 < area.height ? text_wrap(text, MAX(area.width, 1)) : strlen(text);
        struct pen pen = pen_in(area, line);

        pen_printf(&pen, style, "%.*s", (int)length, text);
        text += length;
    }
    return line;
}
