#include "ui/widgets/heap_plot.h"

#include <inttypes.h>

#include "base/units.h"

enum { AXIS_WIDTH = 10 };

static int64_t first_in(struct heap_view view, int width, int column)
{
    return view.from + column * view.length / width;
}

/* The last column that starts at or before it; of a position that is several columns wide, the middle one. */
int heap_column_of(struct heap_view view, int width, int64_t position)
{
    int64_t offset = position - view.from;

    if (offset < 0 || offset >= view.length)
        return offset < 0 ? -1 : width;
    return (int)(view.length >= width ? ((offset + 1) * width - 1) / view.length
                                      : (2 * offset + 1) * width / (2 * view.length));
}

/* Its peak, not its mean: people come to find what ran the device out of memory, and that spike is usually far
 * narrower than a column. */
int64_t heap_position_in(const struct heap *heap, struct heap_view view, int width, int column)
{
    int64_t highest = first_in(view, width, column);

    for (int64_t at = highest, end = first_in(view, width, column + 1); at < end; at++)
        if (heap->points[at].bytes > heap->points[highest].bytes)
            highest = at;
    return highest;
}

static int eighths_of(const struct heap_plot *plot, struct rect area, int64_t bytes)
{
    return bytes <= 0 || plot->heap->peak_bytes <= 0
               ? 0
               : (int)fmax(fmin((double)bytes / (double)plot->heap->peak_bytes, 1) * area.height * 8 + 0.5, 1);
}

static void draw_column(const struct heap_plot *plot, struct rect area, int column)
{
    const struct heap_point *point = &plot->heap->points[heap_position_in(plot->heap, plot->view, area.width, column)];
    int whole = eighths_of(plot, area, point->bytes);
    int inner =
        MIN(eighths_of(plot, area, plot->matching ? plot->matching[point->position] : point->unpadded_bytes), whole);
    int fixed = plot->matching ? 0 : eighths_of(plot, area, plot->heap->fixed_bytes);
    int outer_style = plot->matching ? STYLE_DIM : STYLE_ORANGE;
    bool is_cursor = column == heap_column_of(plot->view, area.width, plot->view.cursor);

    for (int row = 0; row < area.height; row++) {
        int y = area.y + area.height - 1 - row, x = area.x + column, base = 8 * row;

        if (is_cursor)
            draw_glyph(y, x, whole > base ? STYLE_STRONG : STYLE_DIM,
                       whole > base && draw_has_colour() ? glyph(glyph_rising(whole - base), "|") : glyph("│", "|"));
        else if (whole <= base)
            break;
        else if (inner >= MIN(whole, base + 8) || (whole < base + 8 && 2 * (inner - base) >= whole - base))
            draw_glyph(y, x, fixed >= base + 4 ? STYLE_PURPLE : STYLE_BLUE, glyph_rising(whole - base));
        else if (inner > base && whole >= base + 8 && !plot->matching && draw_has_colour())
            draw_glyph(y, x, STYLE_BLUE_ON_ORANGE, glyph_rising(inner - base));
        else
            draw_glyph(y, x, outer_style,
                       draw_has_colour() && !text_is_ascii() ? glyph_rising(whole - base) : glyph("░", "/"));
    }
}

static void draw_peak_mark(const struct heap_plot *plot, struct pen pen, int width)
{
    int column = heap_column_of(plot->view, width, plot->heap->peak_position);
    char text[64];

    snprintf(text, sizeof text, "peak %s", format_bytes(plot->heap->peak_bytes).text);
    if (column < 0) {
        pen_printf(&pen, STYLE_DIM, "%s %s", glyph("◂", "<"), text);
    } else if (column >= width) {
        pen_right(&pen, STYLE_DIM, glyph(" ▸", " >"));
        pen_right(&pen, STYLE_DIM, text);
    } else if (column + 2 + text_width(text) <= width) {
        pen.x += column;
        pen_printf(&pen, STYLE_WARNING, "%s %s", glyph("▼", "v"), text);
    } else {
        pen.end = MIN(pen.end, pen.x + column + 1);
        pen_right(&pen, STYLE_WARNING, glyph(" ▼", " v"));
        pen_right(&pen, STYLE_WARNING, text);
    }
}

/* The buffer is a band as high as it is large, though at least a line, along the bottom of the plot. */
static void draw_selected_span(const struct heap_plot *plot, struct rect area)
{
    const struct buffer *buffer = plot->selected;
    int height = eighths_of(plot, area, buffer->bytes),
        cursor = heap_column_of(plot->view, area.width, plot->view.cursor);

    for (int column = 0; column < area.width; column++) {
        int64_t first = first_in(plot->view, area.width, column);

        if (column == cursor || first > buffer->last ||
            MAX(first_in(plot->view, area.width, column + 1) - 1, first) < buffer->first)
            continue;
        for (int row = 0; row < CLAMP((height + 4) / 8, 1, area.height); row++)
            draw_glyph(area.y + area.height - 1 - row, area.x + column, STYLE_MATCH_INK,
                       height < 4          ? glyph("━", "o")
                       : draw_has_colour() ? glyph("█", "o")
                                           : glyph("╳", "o"));
    }
}

static void draw_legend(const struct heap_plot *plot, struct pen pen)
{
    const struct {
        int style;
        const char *name;
        bool applies;
    } entries[] = {
        {STYLE_PURPLE, "fixed", !plot->matching && draw_has_colour()},
        {STYLE_BLUE, plot->matching ? "matching" : "unpadded", true},
        {plot->matching ? STYLE_DIM : STYLE_ORANGE, plot->matching ? "other" : "padding", true},
        {STYLE_MATCH_INK, "selected", plot->selected},
    };
    const char *const plain_marks[] = {"", glyph("█", "#"), glyph("░", "/"), glyph("╳", "o")};
    char last[32];

    snprintf(last, sizeof last, "%" PRId64, plot->view.from + plot->view.length - 1);
    pen_right(&pen, STYLE_DIM, last);
    pen_printf(&pen, STYLE_DIM, "%-8" PRId64, plot->view.from);
    pen.x += MAX(pen.end - pen.x - 50, 0) / 2;
    for (size_t i = 0; i < COUNT(entries); i++) {
        if (entries[i].applies) {
            pen_text(&pen, entries[i].style, draw_has_colour() ? glyph("■", i ? plain_marks[i] : "#") : plain_marks[i]);
            pen_printf(&pen, STYLE_DIM, " %s  ", entries[i].name);
        }
    }
}

/* Powers of two, a few rows apart, each on the row that it falls in. */
static void draw_axis(int64_t peak_bytes, struct rect area)
{
    int64_t spacing = 1;

    while (spacing < INT64_MAX / 2 && (double)spacing * area.height < 2.0 * (double)peak_bytes)
        spacing *= 2;
    for (int64_t bytes = 0; bytes <= peak_bytes && peak_bytes > 0 && bytes < INT64_MAX - spacing; bytes += spacing) {
        double height = fmin((double)bytes / (double)peak_bytes * area.height, area.height - 0.01);
        const char *const ticks[] = {glyph("▁", "_"), glyph("─", "-"), glyph("▔", "-")};
        struct pen pen = pen_in(area, area.height - 1 - (int)height);

        pen_field(&pen, STYLE_DIM, -(AXIS_WIDTH - 1), bytes ? format_bytes(bytes).text : "0");
        pen_text(&pen, STYLE_DIM, ticks[(int)(height * 3) % 3]);
    }
}

struct rect heap_plot_draw(const struct heap_plot *plot, struct rect area)
{
    struct rect axis = area;

    if (area.width < AXIS_WIDTH + 4 || area.height < 3)
        return (struct rect){0};
    area.x += AXIS_WIDTH;
    area.width -= AXIS_WIDTH + 1;
    draw_peak_mark(plot, pen_in(take_top(&area, 1), 0), area.width);
    draw_legend(plot, pen_in(take_bottom(&area, 1), 0));
    draw_axis(plot->heap->peak_bytes, (struct rect){area.y, axis.x, area.height, AXIS_WIDTH});
    for (int column = 0; column < area.width; column++)
        draw_column(plot, area, column);
    if (plot->selected)
        draw_selected_span(plot, area);
    return area;
}
