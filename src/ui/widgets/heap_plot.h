/* heap_plot.h - a program's memory curve, stacked, with its peak, the cursor and one buffer's span. */
#ifndef HEAP_PLOT_H
#define HEAP_PLOT_H
#include "analysis/memory/heap.h"
#include "ui/widgets/strata_plot.h"

struct heap_view {
    int64_t from, length, cursor; /* positions in the plan */
};

struct heap_plot {
    const struct heap *heap;
    const struct strata *strata;
    struct heap_view view;
    const int64_t *matching;       /* the curve of the buffers that pass the filter; NULL without one */
    const struct buffer *selected; /* or NULL */
};

/* Returns the part of the area that the curve takes. */
struct rect heap_plot_draw(const struct heap_plot *plot, struct rect area);
int heap_column_of(struct heap_view view, int width, int64_t position);

/* The highest point of the column. */
int64_t heap_position_in(const struct heap *heap, struct heap_view view, int width, int column);
#endif
