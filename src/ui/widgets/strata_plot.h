/* strata_plot.h - the parts that every plot of memory has: stacked columns, their legend, and an axis of bytes. */
#ifndef STRATA_PLOT_H
#define STRATA_PLOT_H
#include "analysis/memory/strata.h"
#include "ui/term/draw.h"

enum { BYTES_AXIS_WIDTH = 10 };

struct strata_plot {
    const struct strata *strata; /* NULL draws the whole as one */
    int64_t top_bytes;
    struct rect area;          /* of the columns */
    struct strata_levels most; /* of those drawn so far, for the legend */
};

/* From the bottom of the area. Anything at all is at least one. */
int strata_eighths(const struct strata_plot *plot, int64_t bytes);
void strata_draw_column(struct strata_plot *plot, int column, int64_t position, int64_t whole_bytes);
/* Over a column of this height. */
void strata_draw_cursor(const struct strata_plot *plot, int column, int64_t whole_bytes);
/* Left of the area. */
void strata_draw_axis(const struct strata_plot *plot);

/* An entry goes to the first of these that has room for it. */
struct legend {
    struct pen pens[2];
};

void legend_add(struct legend *legend, int style, const char *mark, const char *name);
/* The largest first. */
void legend_add_strata(struct legend *legend, const struct strata_plot *plot);
/* The longer side of a line whose cells [from, until) are taken. */
struct pen pen_beside(struct pen line, int from, int until);

#endif
