#include "ui/widgets/roofline_plot.h"

#include <stdlib.h>

#include "base/units.h"
#include "names/scopes.h"
#include "names/short_names.h"

enum { AXIS_WIDTH = 8, MOST_ROOFS = 4, LONGEST_NAME = 28, FURTHEST_POWER = 30 };

/* Specks of time far from the rest would squeeze the ops that matter into a corner. They are arrows at the edge. */
#define LEAST_SHARE_TO_FRAME 0.01
#define LEAST_SHARE_TO_NAME 0.02

struct spot {
    double share; /* of the ops that lie here */
    const struct roofline_point *longest;
    bool is_taken;
};

/* Intensities and rates are powers of ten throughout. */
struct plot {
    struct rect area;
    double left, right, bottom, top;
    const struct peaks *roofs[MOST_ROOFS];
    size_t roof_count;
    struct spot *spots; /* by row, then by column */
};

static double bounded(double power)
{
    return fmax(fmin(power, FURTHEST_POWER), -FURTHEST_POWER);
}

static void frame(struct plot *plot, double across, double up)
{
    plot->left = fmin(plot->left, bounded(across));
    plot->right = fmax(plot->right, bounded(across));
    plot->bottom = fmin(plot->bottom, bounded(up));
    plot->top = fmax(plot->top, bounded(up));
}

static void add_roof(struct plot *plot, const struct peaks *peaks)
{
    for (size_t i = 0; i < plot->roof_count; i++)
        if (plot->roofs[i]->flops == peaks->flops)
            return;
    if (plot->roof_count < MOST_ROOFS && peaks->flops > 0 && peaks->hbm > 0) {
        plot->roofs[plot->roof_count++] = peaks;
        frame(plot, log10(peaks->flops / peaks->hbm), log10(peaks->flops));
    }
}

/* By half a decade of rate, since a model's layers may make hundreds of small ops that lie together. */
static size_t band_of(const struct roofline_point *point)
{
    return (size_t)(2 * (bounded(point->up) + FURTHEST_POWER));
}

static struct plot lay_out(const struct roofline *roofline, struct rect area)
{
    struct plot plot = {area, NAN, NAN, NAN, NAN, {0}, 0, NULL};
    double shares[4 * FURTHEST_POWER + 1] = {0};

    for (const struct roofline_point *point = roofline->points; point < roofline->points + roofline->count; point++)
        shares[band_of(point)] += point->row.time_share;
    for (const struct roofline_point *point = roofline->points; point < roofline->points + roofline->count; point++) {
        if (shares[band_of(point)] >= LEAST_SHARE_TO_FRAME * roofline->plotted_share || point == roofline->points)
            frame(&plot, point->across, point->up);
        add_roof(&plot, &point->row.peaks);
    }
    /* Room for two ticks on each axis. */
    plot.left = fmin(plot.left, plot.right - 1.3);
    plot.bottom = fmin(plot.bottom, plot.top - 2);

    double across = plot.right - plot.left, row = (plot.top - plot.bottom) / MAX(area.height - 2, 1);

    plot.left -= across / 16;
    plot.right += across / 4;
    plot.bottom -= row / 2;
    plot.top += 1.5 * row;
    plot.spots = xcalloc((size_t)area.width * (size_t)area.height, sizeof *plot.spots);
    return plot;
}

static int column_of(const struct plot *plot, double across)
{
    return (int)fmax(fmin((across - plot->left) / (plot->right - plot->left) * plot->area.width, plot->area.width - 1),
                     0);
}

/* In rows from the top, with the fraction. */
static double depth_of(const struct plot *plot, double up)
{
    return (plot->top - up) / (plot->top - plot->bottom) * plot->area.height;
}

static int row_of(const struct plot *plot, double up)
{
    return (int)fmax(fmin(depth_of(plot, up), plot->area.height - 1), 0);
}

static struct spot *spot_at(const struct plot *plot, int row, int column)
{
    return &plot->spots[row * plot->area.width + column];
}

static void mark(const struct plot *plot, int row, int column, int style, const char *shape)
{
    draw_glyph(plot->area.y + row, plot->area.x + column, style, shape);
    spot_at(plot, row, column)->is_taken = true;
}

/* Only where it touches nothing. */
static bool write_at(const struct plot *plot, int row, int column, int style, const char *text)
{
    int end = column + text_width(text);
    struct pen pen = pen_in(plot->area, row);

    if (row < 0 || row >= plot->area.height || column < 0 || end > plot->area.width)
        return false;
    for (int i = MAX(column - 1, 0); i < MIN(end + 1, plot->area.width); i++)
        if (spot_at(plot, row, i)->is_taken)
            return false;
    for (int i = column; i < end; i++)
        spot_at(plot, row, i)->is_taken = true;
    pen.x += column;
    pen_text(&pen, style, text);
    return true;
}

static bool write_beside(const struct plot *plot, int row, int column, int style, const char *text)
{
    int width = text_width(text);

    return write_at(plot, row, column + 2, style, text) || write_at(plot, row, column - 1 - width, style, text) ||
           write_at(plot, row + 1, CLAMP(column - width / 2, 0, MAX(plot->area.width - width, 0)), style, text);
}

static void draw_rates(const struct plot *plot)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    const struct rect *area = &plot->area;
    /* Ticks on neighbouring rows would look uneven. */
    int stride = (int)ceil(1.5 * (plot->top - plot->bottom) / area->height);
    char label[32];

    for (int row = 0; row < area->height; row++)
        draw_glyph(area->y + row, area->x - 1, STYLE_DIM, glyph("│", "|"));
    for (int power = (int)floor(plot->top); power >= MAX(plot->bottom, 0); power -= stride) {
        struct pen pen = {area->y + row_of(plot, power), area->x - AXIS_WIDTH, area->x};

        snprintf(label, sizeof label, "%.0f %s", pow(10, power % 3), prefixes[power < 21 ? power / 3 : 0]);
        pen_field(&pen, STYLE_DIM, -(AXIS_WIDTH - 2), label);
        pen_text(&pen, STYLE_DIM, glyph(" ┤", " +"));
    }
    pen_field(&(struct pen){area->y, area->x - AXIS_WIDTH, area->x}, STYLE_DIM, -(AXIS_WIDTH - 1), "FLOP/s ");
    draw_glyph(area->y, area->x - 1, STYLE_DIM, glyph("│", "|"));
}

static void draw_intensities(const struct plot *plot)
{
    const struct rect *area = &plot->area;
    struct pen axis = {area->y + area->height, area->x - 1, area->x + area->width};
    char label[32];

    pen_text(&axis, STYLE_DIM, glyph("└", "+"));
    pen_right(&axis, STYLE_DIM, " FLOPs per byte");
    pen_fill(&(struct pen){axis.y, axis.x, axis.end}, STYLE_DIM, glyph("─", "-"));
    for (int power = (int)ceil(plot->left); power < plot->right; power++) {
        int x = area->x + column_of(plot, power);

        snprintf(label, sizeof label, "%s%g ", glyph("┴", "+"), pow(10, power));
        if (x >= axis.x && x + text_width(label) <= axis.end) {
            axis.x = x;
            pen_text(&axis, STYLE_DIM, label);
        }
    }
}

static double roof_over(const struct peaks *peaks, double across)
{
    return fmin(log10(peaks->flops), across + log10(peaks->hbm));
}

static double across_at(const struct plot *plot, int column)
{
    return plot->left + (column + 0.5) / plot->area.width * (plot->right - plot->left);
}

static void draw_roof(const struct plot *plot, const struct peaks *peaks, int style)
{
    const char *const levels[] = {glyph("▔", "`"), glyph("─", "-"), glyph("▁", "_")};

    for (int column = 0; column < plot->area.width; column++) {
        double depth = depth_of(plot, roof_over(peaks, across_at(plot, column)));

        if (depth >= 0 && depth < plot->area.height)
            mark(plot, (int)depth, column, style, levels[(int)(depth * 3) % 3]);
    }
}

/* Over the far end. A lesser roof's name may go under it. */
static void name_ceiling(const struct plot *plot, const struct peaks *peaks, int style, const char *meaning)
{
    int row = row_of(plot, log10(peaks->flops));
    char text[128];

    for (int terse = 0; terse < 2; terse++) {
        snprintf(text, sizeof text, "%s%s %s", meaning, format_decimal(peaks->flops, "FLOP/s").text,
                 terse ? "" : peaks->precision);
        if (write_at(plot, row - 1, plot->area.width - text_width(text), style, text) ||
            (!*meaning && write_at(plot, row + 1, plot->area.width - text_width(text), style, text)))
            return;
    }
}

/* On the first row from the middle of the slope upwards that has room to the left of it. */
static void name_slope(const struct plot *plot, const struct peaks *peaks)
{
    int ridge = column_of(plot, log10(peaks->flops / peaks->hbm));
    char text[64];

    snprintf(text, sizeof text, "memory bound: %s", format_decimal(peaks->hbm, "B/s").text);
    for (int column = ridge / 2; column <= ridge + text_width(text); column++)
        if (write_at(plot, row_of(plot, roof_over(peaks, across_at(plot, column))) - 1, column - text_width(text),
                     STYLE_GREEN, text))
            return;
}

/* A mark grows with the time of all the ops in its spot. */
static void draw_points(const struct plot *plot, const struct roofline *roofline)
{
    for (const struct roofline_point *point = roofline->points; point < roofline->points + roofline->count; point++) {
        struct spot *spot = spot_at(plot, row_of(plot, point->up), column_of(plot, point->across));

        spot->share += point->row.time_share;
        spot->longest = spot->longest ? spot->longest : point;
    }
    for (int i = 0; i < plot->area.width * plot->area.height; i++) {
        const struct roofline_point *point = plot->spots[i].longest;
        double share = plot->spots[i].share;

        if (point)
            mark(plot, i / plot->area.width, i % plot->area.width, share >= 0.05 ? STYLE_WARNING : STYLE_BLUE,
                 point->up < plot->bottom      ? glyph("▾", "v")
                 : point->across < plot->left  ? glyph("◂", "<")
                 : point->across > plot->right ? glyph("▸", ">")
                 : share >= 0.05               ? glyph("●", "O")
                 : share >= 0.01               ? glyph("●", "o")
                                               : glyph("•", "."));
    }
}

/* The spots with most time get the name of their longest op. */
static void name_points(const struct plot *plot)
{
    struct arena scratch = {0};
    char name[4 * LONGEST_NAME];

    for (int named = 0; named < plot->area.height / 2; named++) {
        int most = 0;

        for (int i = 1; i < plot->area.width * plot->area.height; i++)
            most = plot->spots[i].share > plot->spots[most].share ? i : most;
        if (plot->spots[most].share < LEAST_SHARE_TO_NAME)
            break;

        const struct op *op = &plot->spots[most].longest->row.op;

        text_fit(name, sizeof name, op_is_operator(op) ? op->category : op_short_name(op->name, &scratch),
                 LONGEST_NAME);
        write_beside(plot, most / plot->area.width, most % plot->area.width, STYLE_DIM, name);
        plot->spots[most].share = 0;
    }
    arena_free(&scratch);
}

/* With a line up to its roof, which is what there is to gain. */
static void draw_selected(const struct plot *plot, const struct roofline_point *point)
{
    int row = row_of(plot, point->up), column = column_of(plot, point->across);
    char text[64];

    mark(plot, row, column, STYLE_MATCH, glyph("◆", "@"));
    if (isnan(point->roof_share))
        return;
    for (int above = row_of(plot, roof_over(&point->row.peaks, point->across)) + 1; above < row; above++)
        if (!spot_at(plot, above, column)->is_taken)
            mark(plot, above, column, STYLE_MATCH_INK, glyph("│", "|"));
    snprintf(text, sizeof text, "%s of its roof", format_share(point->roof_share).text);
    if (write_beside(plot, row, column, STYLE_STRONG, text))
        return;
    /* In a crowd, at the next clearing. Against the edge, that is on a row below. */
    for (int below = row; below <= row + 2; below++)
        for (int x = MIN(column, plot->area.width - text_width(text)); x < plot->area.width; x++)
            if (write_at(plot, below, x, STYLE_STRONG, text))
                return;
}

static void draw_legend(const struct roofline *roofline, bool has_roofs, struct pen pen)
{
    pen_printf(&pen, STYLE_DIM, " Ops with %s of the time: ", format_share(roofline->plotted_share).text);
    pen_text(&pen, STYLE_WARNING, glyph("●", "O"));
    pen_text(&pen, STYLE_DIM, " 5%+  ");
    pen_text(&pen, STYLE_BLUE, glyph("●", "o"));
    pen_text(&pen, STYLE_DIM, " 1%+  ");
    pen_text(&pen, STYLE_BLUE, glyph("•", "."));
    pen_text(&pen, STYLE_DIM, " less. ");
    if (!has_roofs)
        pen_text(&pen, STYLE_WARNING, "No peaks, so no roofs.");
}

void roofline_plot_draw(const struct roofline *roofline, const struct roofline_point *selected, struct rect area)
{
    if (!roofline->count || area.height < 5 || area.width < 2 * AXIS_WIDTH)
        return;

    struct pen legend = pen_in(take_top(&area, 1), 0);
    struct plot plot =
        lay_out(roofline, (struct rect){area.y, area.x + AXIS_WIDTH, area.height - 1, area.width - AXIS_WIDTH - 1});
    const struct peaks *own =
        selected && selected->row.peaks.flops > 0 && selected->row.peaks.hbm > 0 ? &selected->row.peaks : plot.roofs[0];

    draw_legend(roofline, own, legend);
    draw_rates(&plot);
    draw_intensities(&plot);
    for (size_t i = 0; i < plot.roof_count; i++)
        draw_roof(&plot, plot.roofs[i], STYLE_DIM);
    if (own)
        draw_roof(&plot, own, STYLE_GREEN);
    draw_points(&plot, roofline);
    if (selected)
        draw_selected(&plot, selected);
    if (own) {
        name_ceiling(&plot, own, STYLE_GREEN, "compute bound: ");
        name_slope(&plot, own);
    }
    for (size_t i = 0; own && i < plot.roof_count; i++)
        if (plot.roofs[i]->flops != own->flops)
            name_ceiling(&plot, plot.roofs[i], STYLE_DIM, "");
    name_points(&plot);
    free(plot.spots);
}
