/* serving.h - a server's steps by phase and batch size, which are its kinds of step. */
#ifndef SERVING_H
#define SERVING_H
#include "analysis/steps/step_table.h"

struct serving_row {
    const char *phase; /* NULL if the annotations give none */
    int64_t batch_size, steps, median_ps, total_ps;
    int64_t tokens; /* the median of a step; or UNKNOWN */
    double tokens_per_second, idle_share, time_share;
    const struct step_kind *kind;
    const struct run_step *median;
};

struct serving {
    struct serving_row *rows; /* in the order of the kinds, so the one that takes most time is first */
    size_t count;
};

struct serving serving_compute(const struct step_table *steps, struct arena *arena);

#endif
