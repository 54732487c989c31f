/* roofline.h - each op's rate against the most that its FLOPs per byte allow. */
#ifndef ROOFLINE_H
#define ROOFLINE_H
#include "analysis/ops/op_table.h"

struct roofline_point {
    struct op_row row;
    double intensity;            /* FLOPs for each byte of HBM traffic */
    double flop_rate, roof_rate; /* per second; the roof is NAN unless both peaks are known */
    double roof_share;
    double across, up; /* the intensity and the rate as powers of ten, which every frame of a plot needs */
};

struct roofline {
    struct roofline_point *points; /* by self time, descending */
    size_t count;
    double plotted_share; /* of the op time in scope: an op with no FLOPs or no HBM traffic has no place */
    const char *note;
};

/* False if it has no place. */
bool roofline_place(const struct op_row *row, struct roofline_point *point);
struct roofline roofline_compute(struct request *request);
#endif
