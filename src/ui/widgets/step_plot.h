/* step_plot.h - steps as pictures: a bar of one step's parts, and a column for each step. */
#ifndef STEP_PLOT_H
#define STEP_PLOT_H
#include "analysis/steps/step_table.h"
#include "ui/term/draw.h"

/* A bar, and on a second line the parts that take any time, largest first. Parts may be UNKNOWN. */
void parts_draw(struct rect area, const int64_t parts_ps[STEP_PARTS], int64_t whole_ps);
/* Its colour and its name. */
void part_draw_name(struct pen *pen, size_t part);

struct step_plot {
    const struct step_table *steps;
    const struct run_step *selected; /* or NULL */
    struct range in_view;            /* steps outside it are dimmed */
    bool only_input;
};

/* Where steps outnumber the columns, each column shows the longest of its steps. */
void step_plot_draw(const struct step_plot *plot, struct rect area);
/* The same on one line, without an axis, each step in the colour of its largest part. */
void step_strip_draw(const struct step_plot *plot, struct pen pen);
/* What a strip of this width shows in a column, or NULL. */
const struct run_step *step_strip_at(const struct step_table *steps, int width, int column);

#endif
