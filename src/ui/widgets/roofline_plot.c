#include "ui/widgets/roofline_plot.h"

#include <stdlib.h>

#include "base/units.h"

enum { AXIS_WIDTH = 8, MOST_ROOFS = 4 };

/* Specks of time far from the rest would squeeze the ops that matter into a corner. They are arrows at the edge. */
#define LEAST_SHARE_TO_FRAME 0.005
#define FURTHEST_POWER 30.0

/* Bounds are powers of ten. */
struct plot {
    struct rect area;
    double left, right, bottom, top;
    const struct peaks *roofs[MOST_ROOFS];
    size_t roof_count;
};

static double power_of_ten(double value)
{
    return fmax(fmin(log10(value), FURTHEST_POWER), -FURTHEST_POWER);
}

static void frame(struct plot *plot, double intensity, double rate)
{
    plot->left = fmin(plot->left, power_of_ten(intensity));
    plot->right = fmax(plot->right, power_of_ten(intensity));
    plot->bottom = fmin(plot->bottom, power_of_ten(rate));
    plot->top = fmax(plot->top, power_of_ten(rate));
}

static void add_roof(struct plot *plot, const struct peaks *peaks)
{
    for (size_t i = 0; i < plot->roof_count; i++)
        if (plot->roofs[i]->flops == peaks->flops)
            return;
    if (plot->roof_count < MOST_ROOFS && peaks->flops > 0 && peaks->hbm > 0) {
        plot->roofs[plot->roof_count++] = peaks;
        frame(plot, peaks->flops / peaks->hbm, peaks->flops);
    }
}

static struct plot lay_out(const struct roofline *roofline, struct rect area)
{
    struct plot plot = {area, NAN, NAN, NAN, NAN, {0}, 0};

    for (const struct roofline_point *point = roofline->points; point < roofline->points + roofline->count; point++) {
        if (point->row.time_share >= LEAST_SHARE_TO_FRAME * roofline->plotted_share || point == roofline->points)
            frame(&plot, point->intensity, point->flop_rate);
        add_roof(&plot, &point->row.peaks);
    }
    /* Room for two ticks on each axis. */
    plot.left = fmin(plot.left, plot.right - 1.3);
    plot.bottom = fmin(plot.bottom, plot.top - 2);
    double margin = fmax(plot.top - plot.bottom, 1) / area.height;
    plot.left -= 0.2;
    plot.right += 0.6;
    plot.bottom -= margin / 2;
    plot.top += 1.5 * margin;
    return plot;
}

static int column_of(const struct plot *plot, double intensity)
{
    return (int)fmax(
        fmin((log10(intensity) - plot->left) / (plot->right - plot->left) * plot->area.width, plot->area.width - 1), 0);
}

/* In rows from the top, with the fraction. */
static double depth_of(const struct plot *plot, double rate)
{
    return (plot->top - log10(rate)) / (plot->top - plot->bottom) * plot->area.height;
}

static int row_of(const struct plot *plot, double rate)
{
    return (int)fmax(fmin(depth_of(plot, rate), plot->area.height - 1), 0);
}

static void draw_axes(const struct plot *plot)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    const struct rect *area = &plot->area;
    struct pen below = {area->y + area->height, area->x, area->x + area->width};
    char label[32];

    for (int row = 0; row < area->height; row++)
        draw_glyph(area->y + row, area->x - 1, STYLE_DIM, glyph("│", "|"));
    for (int power = (int)ceil(plot->bottom); power < plot->top; power++) {
        struct pen pen = {area->y + row_of(plot, pow(10, power)), area->x - AXIS_WIDTH, area->x};

        snprintf(label, sizeof label, "%.0f %s", pow(10, power % 3),
                 prefixes[power >= 3 && power < 21 ? power / 3 : 0]);
        pen_field(&pen, STYLE_DIM, -(AXIS_WIDTH - 2), label);
        pen_text(&pen, STYLE_DIM, glyph(" ┤", " +"));
    }
    pen_field(&(struct pen){area->y, area->x - AXIS_WIDTH, area->x}, STYLE_DIM, -(AXIS_WIDTH - 1), "FLOP/s");
    pen_field(&(struct pen){below.y, area->x - AXIS_WIDTH, area->x}, STYLE_DIM, -(AXIS_WIDTH - 1), "FLOP/B");
    for (int power = (int)ceil(plot->left); power < plot->right; power++) {
        if (area->x + column_of(plot, pow(10, power)) < below.x)
            continue;
        below.x = area->x + column_of(plot, pow(10, power));
        pen_printf(&below, STYLE_DIM, "%s%g", glyph("▏", "|"), pow(10, power));
    }
}

static void draw_roof(const struct plot *plot, const struct peaks *peaks, int style)
{
    const char *const levels[] = {glyph("▔", "`"), glyph("─", "-"), glyph("▁", "_")};
    struct pen label = pen_in(plot->area, row_of(plot, peaks->flops));
    char text[64];

    for (int column = 0; column < plot->area.width; column++) {
        double intensity = pow(10, plot->left + (column + 0.5) / plot->area.width * (plot->right - plot->left));
        double depth = depth_of(plot, fmin(peaks->flops, intensity * peaks->hbm));

        if (depth >= 0 && depth < plot->area.height)
            draw_glyph(plot->area.y + (int)depth, plot->area.x + column, style, levels[(int)(depth * 3) % 3]);
    }
    /* Left of the slope, where no op can be; or else over the far end. */
    snprintf(text, sizeof text, "%s %s", format_decimal(peaks->flops, "FLOP/s").text, peaks->precision);
    if (text_width(text) + 8 < column_of(plot, peaks->flops / peaks->hbm) * 2 / 3) {
        label.x++;
        pen_text(&label, style, text);
    } else {
        label = pen_in(plot->area, row_of(plot, peaks->flops) - 1);
        pen_right(&label, style, text);
    }
}

/* A cell's mark grows with the time of all the ops in it. */
static void draw_points(const struct plot *plot, const struct roofline *roofline)
{
    size_t width = (size_t)plot->area.width;
    double *shares = xcalloc(width * (size_t)plot->area.height, sizeof *shares);

    for (const struct roofline_point *point = roofline->points; point < roofline->points + roofline->count; point++) {
        int row = row_of(plot, point->flop_rate), column = column_of(plot, point->intensity);
        double share = shares[(size_t)row * width + (size_t)column] += point->row.time_share;

        draw_glyph(plot->area.y + row, plot->area.x + column,
                   share >= 0.05   ? STYLE_WARNING
                   : share >= 0.01 ? STYLE_ACCENT
                                   : STYLE_BLUE,
                   log10(point->flop_rate) < plot->bottom  ? glyph("▾", "v")
                   : log10(point->intensity) < plot->left  ? glyph("◂", "<")
                   : log10(point->intensity) > plot->right ? glyph("▸", ">")
                   : share >= 0.05                         ? glyph("●", "O")
                   : share >= 0.01                         ? glyph("•", "o")
                                                           : glyph("·", "."));
    }
    free(shares);
}

static void draw_selected(const struct plot *plot, const struct roofline_point *point)
{
    struct pen pen = pen_in(plot->area, row_of(plot, point->flop_rate));

    pen.x += column_of(plot, point->intensity);
    pen_text(&pen, STYLE_MATCH, glyph("◆", "@"));
}

static void draw_legend(const struct roofline *roofline, struct pen pen)
{
    const struct peaks *peaks = &roofline->points->row.peaks;

    pen_text(&pen, STYLE_DIM, " Time:");
    pen_printf(&pen, STYLE_WARNING, " %s", glyph("●", "O"));
    pen_text(&pen, STYLE_DIM, " 5%+ ");
    pen_text(&pen, STYLE_ACCENT, glyph("•", "o"));
    pen_text(&pen, STYLE_DIM, " 1%+ ");
    pen_text(&pen, STYLE_BLUE, glyph("·", "."));
    pen_printf(&pen, STYLE_DIM, " less. Plotted: %s of op time. ", format_share(roofline->plotted_share).text);
    if (peaks->flops > 0 && peaks->hbm > 0)
        pen_printf(&pen, STYLE_DIM, "Slope: %s", format_decimal(peaks->hbm, "B/s").text);
    else
        pen_text(&pen, STYLE_WARNING, "No peaks, so no roofs.");
}

void roofline_plot_draw(const struct roofline *roofline, const struct roofline_point *selected, struct rect area)
{
    if (!roofline->count || area.height < 5 || area.width < 2 * AXIS_WIDTH)
        return;
    draw_legend(roofline, pen_in(take_top(&area, 1), 0));
    struct plot plot =
        lay_out(roofline, (struct rect){area.y, area.x + AXIS_WIDTH, area.height - 1, area.width - AXIS_WIDTH - 1});
    draw_axes(&plot);
    for (size_t i = 0; i < plot.roof_count; i++)
        draw_roof(&plot, plot.roofs[i], STYLE_DIM);
    if (selected && selected->row.peaks.flops > 0 && selected->row.peaks.hbm > 0)
        draw_roof(&plot, &selected->row.peaks, STYLE_GREEN);
    draw_points(&plot, roofline);
    if (selected)
        draw_selected(&plot, selected);
}
