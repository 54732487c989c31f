/* roofline_plot.h - ops under their roofs, on log-log axes. */
#ifndef ROOFLINE_PLOT_H
#define ROOFLINE_PLOT_H
#include "analysis/ops/roofline.h"
#include "ui/term/draw.h"

/* selected may be NULL. */
void roofline_plot_draw(const struct roofline *roofline, const struct roofline_point *selected, struct rect area);
#endif
