/* class_bar.h - the split of a step by class: a bar whose parts say their times, and under it their shares. */
#ifndef CLASS_BAR_H
#define CLASS_BAR_H
#include "analysis/findings/overview.h"
#include "ui/term/draw.h"

/* The figures are the overview's, the largest first. In an area of one line only the shares are drawn. */
void class_bar_draw(const struct figure *classes, size_t count, struct rect area);

/* Among the events' colours. */
int class_colour(enum op_class op_class);
#endif
