/* series_plot.h - a value over time, as columns. */
#ifndef SERIES_PLOT_H
#define SERIES_PLOT_H
#include "model/lane.h"
#include "ui/term/draw.h"

struct series_plot {
    struct range window; /* on the run's clock */
    double low, high;
    /* The most that the series reaches in a range, since a spike is what people look for; NAN if it has no value yet.
     */
    double (*highest)(const void *series, struct range range);
    const void *series;
};

/* Returns the part of the area that the columns take. */
struct rect series_plot_draw(const struct series_plot *plot, struct rect area);
struct range series_column_range(struct range window, int width, int column);
/* -1 or the width, for a time outside the window. */
int series_column_of(struct range window, int width, int64_t at_ps);

#endif
