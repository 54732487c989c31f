/* diff.h - what changed in a step: from the run's baseline to the run, or else from the median step to the one in
 * scope. Times are for each step and device. */
#ifndef DIFF_H
#define DIFF_H
#include "analysis/trace/request.h"

struct diff_row {
    struct tree_row tree;
    const char *name, *before_name, *after_name, *match, *verdict, *category, *provenance;
    int64_t before_ps, after_ps, delta_ps, noise_ps; /* noise: the largest change that the steps' spread explains */
    double change_share;
    double variance; /* of the change */
    const struct host *host;
    const struct op *op; /* of the later run; or NULL */
};

struct diff {
    struct diff_row *rows; /* the largest change first; with no filter, those at depth 0 add up to the step's */
    size_t count;
    struct diff_row whole; /* the step, or what the filter selects; its times are UNKNOWN if there is none */
    const char *headline, *note;
};

struct diff diff_compute(struct request *request);

/* The same query of the run's baseline. Close it either way. */
bool request_open_baseline(struct request *before, const struct request *after, struct error *err);

#endif
