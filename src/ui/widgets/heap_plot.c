#include "ui/widgets/heap_plot.h"

#include <inttypes.h>

#include "base/units.h"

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

/* With a filter, what matches is drawn over all the rest. */
static void draw_matching(const struct strata_plot *columns, int column, int64_t matching_bytes, int64_t whole_bytes)
{
    int whole = strata_eighths(columns, whole_bytes), inner = MIN(strata_eighths(columns, matching_bytes), whole);

    for (int base = 0; base < whole; base += 8) {
        bool matches = inner >= MIN(whole, base + 8) || (whole < base + 8 && 2 * (inner - base) >= whole - base);
        bool is_solid = matches || (draw_has_colour() && !text_is_ascii());

        draw_glyph(columns->area.y + columns->area.height - 1 - base / 8, columns->area.x + column,
                   matches ? STYLE_BLUE : STYLE_DIM, is_solid ? glyph_rising(whole - base) : glyph("░", "/"));
    }
}

static void draw_column(const struct heap_plot *plot, struct strata_plot *columns, int column)
{
    int width = columns->area.width;
    const struct heap_point *point = &plot->heap->points[heap_position_in(plot->heap, plot->view, width, column)];

    if (plot->matching)
        draw_matching(columns, column, plot->matching[point->position], point->bytes);
    else
        strata_draw_column(columns, column, point->position, point->bytes);
    if (column == heap_column_of(plot->view, width, plot->view.cursor))
        strata_draw_cursor(columns, column, point->bytes);
}

/* Returns the part of the line that it leaves free. */
static struct pen draw_peak_mark(const struct heap_plot *plot, struct pen line, int width)
{
    int column = heap_column_of(plot->view, width, plot->heap->peak_position);
    struct pen pen = line;
    char text[64];

    snprintf(text, sizeof text, "peak %s", format_bytes(plot->heap->peak_bytes).text);

    int length = text_width(text) + 2;

    if (column < 0) {
        pen_printf(&pen, STYLE_DIM, "%s %s", glyph("◂", "<"), text);
    } else if (column >= width) {
        pen.x = MAX(line.end - length, line.x);
        pen_printf(&pen, STYLE_DIM, "%s %s", text, glyph("▸", ">"));
    } else if (column + length <= width) {
        pen.x += column;
        pen_printf(&pen, STYLE_WARNING, "%s %s", glyph("▼", "v"), text);
    } else {
        pen.x += MAX(column + 1 - length, 0);
        pen_printf(&pen, STYLE_WARNING, "%s %s", text, glyph("▼", "v"));
    }
    return pen_beside(line, pen.x - length, pen.x);
}

/* The buffer is a band as high as it is large, though at least a line, along the bottom of the plot. */
static void draw_selected_span(const struct heap_plot *plot, const struct strata_plot *columns)
{
    struct rect area = columns->area;
    const struct buffer *buffer = plot->selected;
    int height = strata_eighths(columns, buffer->bytes),
        cursor = heap_column_of(plot->view, area.width, plot->view.cursor);

    for (int column = 0; column < area.width; column++) {
        int64_t first = first_in(plot->view, area.width, column);

        if (column == cursor || first > buffer->last ||
            MAX(first_in(plot->view, area.width, column + 1) - 1, first) < buffer->first)
            continue;
        for (int row = 0; row < CLAMP((height + 4) / 8, 1, area.height); row++)
            draw_glyph(area.y + area.height - 1 - row, area.x + column, STYLE_MATCH_INK,
                       draw_has_colour() ? glyph("▒", "o") : glyph("╳", "o"));
    }
}

static void draw_legend(const struct heap_plot *plot, const struct strata_plot *columns, struct legend legend)
{
    bool is_plain = !draw_has_colour() || text_is_ascii();
    char last[32];

    snprintf(last, sizeof last, " %" PRId64, plot->view.from + plot->view.length - 1);
    pen_right(legend.pens, STYLE_DIM, last);
    pen_printf(legend.pens, STYLE_DIM, "%" PRId64 "  ", plot->view.from);
    if (plot->matching) {
        legend_add(&legend, STYLE_BLUE, is_plain ? glyph("█", "#") : "■", "matching");
        legend_add(&legend, STYLE_DIM, is_plain ? glyph("░", "/") : "■", "other");
    }
    legend_add_strata(&legend, columns);
    if (plot->selected)
        legend_add(&legend, STYLE_MATCH_INK, is_plain ? glyph("╳", "o") : "▒", "selected");
}

struct rect heap_plot_draw(const struct heap_plot *plot, struct rect area)
{
    if (area.width < BYTES_AXIS_WIDTH + 4 || area.height < 3)
        return (struct rect){0};
    area.x += BYTES_AXIS_WIDTH;
    area.width -= BYTES_AXIS_WIDTH + 1;

    struct pen above = draw_peak_mark(plot, pen_in(take_top(&area, 1), 0), area.width);
    struct legend legend = {{pen_in(take_bottom(&area, 1), 0), above}};
    struct strata_plot columns = {plot->strata, plot->heap->peak_bytes, .area = area};

    strata_draw_axis(&columns);
    for (int column = 0; column < area.width; column++)
        draw_column(plot, &columns, column);
    if (plot->selected)
        draw_selected_span(plot, &columns);
    draw_legend(plot, &columns, legend);
    return area;
}
