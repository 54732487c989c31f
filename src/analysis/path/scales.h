/* scales.h - what speedups multiply the times of a graph by. */
#ifndef SCALES_H
#define SCALES_H
#include "analysis/path/speedups.h"

struct scale {
    double own, unexplained;
};

/* By doing; the caller frees them. Speedups that match the same doing multiply. Notes which of them match. */
struct scale *scales_of(struct speedups *speedups, const struct graph *graph);
#endif
