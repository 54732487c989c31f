/* diff.h - what changed in a step: from the run's baseline to the run, or else from the median step to the one in
 * scope. Times are for each step and device. */
#ifndef DIFF_H
#define DIFF_H
#include "analysis/diff/step_changes.h"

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
    struct diff_row *rows; /* the largest change first; with no filter, those at depth 0 add up to the mean step's */
    size_t count;
    const char *headline, *note;

    /* Only of two runs. */
    struct step_changes changes;      /* the headline's figures: of the steps, or of the ops selected in them */
    const char *why_unjudged;         /* if there are none */
    size_t hosts_before, hosts_after; /* that have steps */
};

struct diff diff_compute(struct request *request);

/* Why the request's range or step cannot be compared, as hosts in either run have no events; else NULL. */
const char *diff_why_uncut(struct request *request);

/* The same query of the run's baseline. Close it either way. */
bool request_open_baseline(struct request *before, const struct request *after, struct error *err);

#endif
