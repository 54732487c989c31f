/* allocator_plot.h - an allocator's use over time, stacked, under lines for what it reserved and what there is, with
 * its peak and its failures marked. Times are on the run's clock. */
#ifndef ALLOCATOR_PLOT_H
#define ALLOCATOR_PLOT_H
#include "ui/widgets/strata_plot.h"

struct allocator_plot {
    const struct allocator *allocator;
    const struct strata *strata; /* or NULL */
    struct range window;
    int64_t cursor;
};

/* Returns the part of the area that the columns take, which are those of series_plot.h. */
struct rect allocator_plot_draw(const struct allocator_plot *plot, struct rect area);

static inline int64_t time_of(const struct allocator *allocator, int64_t position)
{
    return allocator->snapshots[position].at_ps + allocator->host->offset_ps;
}

/* The first snapshot in scope at or after the time; the end if there is none. */
int64_t first_from(const struct allocator *allocator, int64_t at_ps);
/* The fullest snapshot in the range; with none there, the one before it; else UNKNOWN. */
int64_t fullest_in(const struct allocator *allocator, struct range range);

#endif
