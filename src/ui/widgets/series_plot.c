#include "ui/widgets/series_plot.h"

#include "base/units.h"

enum { AXIS_WIDTH = 10 };

static int64_t column_ps(struct range window, int width)
{
    return range_length(window) / width + 1;
}

struct range series_column_range(struct range window, int width, int column)
{
    int64_t from_ps = window.from_ps + column * column_ps(window, width);

    return (struct range){from_ps, from_ps + column_ps(window, width)};
}

int series_column_of(struct range window, int width, int64_t at_ps)
{
    return at_ps < window.from_ps ? -1 : (int)MIN((at_ps - window.from_ps) / column_ps(window, width), width);
}

static void draw_axes(const struct series_plot *plot, struct rect area, struct pen times)
{
    int64_t resolution_ps = range_length(plot->window) / 100;

    for (int row = 0; row < area.height; row += (area.height + 1) / 2) {
        double value = plot->high - (plot->high - plot->low) * row / area.height;
        struct pen pen = pen_in(area, row);

        pen_field(&pen, STYLE_DIM, -(AXIS_WIDTH - 1), format_decimal(value, "").text);
        pen_text(&pen, STYLE_DIM, glyph("▔", "-"));
    }
    pen_field(&times, STYLE_DIM, -(AXIS_WIDTH - 1), format_decimal(plot->low, "").text);
    pen_text(&times, STYLE_DIM, glyph("▔", "-"));
    pen_right(&times, STYLE_DIM, " ");
    pen_right(&times, STYLE_DIM, format_moment(plot->window.until_ps, resolution_ps).text);
    pen_text(&times, STYLE_DIM, format_moment(plot->window.from_ps, resolution_ps).text);
}

struct rect series_plot_draw(const struct series_plot *plot, struct rect area)
{
    if (area.width < AXIS_WIDTH + 4 || area.height < 3)
        return (struct rect){0};

    struct pen times = pen_in(take_bottom(&area, 1), 0);

    draw_axes(plot, area, times);
    area.x += AXIS_WIDTH;
    area.width -= AXIS_WIDTH + 1;
    for (int column = 0; column < area.width; column++) {
        double value = plot->highest(plot->series, series_column_range(plot->window, area.width, column));
        int eighths =
            value > plot->low
                ? (int)fmax(fmin(ratio(value - plot->low, plot->high - plot->low), 1) * area.height * 8 + 0.5, 1)
                : 0;

        for (int row = 0; 8 * row < eighths; row++)
            draw_glyph(area.y + area.height - 1 - row, area.x + column, STYLE_BLUE, glyph_rising(eighths - 8 * row));
    }
    return area;
}
