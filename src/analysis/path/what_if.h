/* what_if.h - how long each kind of step would be if some of its work were faster, and what would limit it then. */
#ifndef WHAT_IF_H
#define WHAT_IF_H
#include "analysis/path/replay.h"

/* Lengths are medians. The limit is what fills most of the median step's path afterwards. */
struct what_if_row {
    const char *kind, *change, *speedups; /* a line for each speedup */
    int64_t steps, before_ps, after_ps, saved_ps;
    double saved_share;
    const char *limit, *limit_name;
    double limit_share, unexplained_share;
    size_t kind_rank;
};

struct what_if_table {
    struct what_if_row *rows;
    size_t count;
    const char *headline, *note;
};

/* For the query's speedups together. If it has none, for each usual cure that would save anything, the best first. */
struct what_if_table what_if_compute(struct request *request);
#endif
