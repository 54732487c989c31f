/* diff.h - what changed in a step: from the run's baseline to the run, or else from the median step to the one in
 * scope. Times are for each step and device. */
#ifndef DIFF_H
#define DIFF_H
#include "analysis/diff/diff_rows.h"
#include "analysis/diff/step_changes.h"

struct diff {
    struct diff_row *rows; /* the largest change first; with no filter, those at depth 0 add up to the mean step's */
    size_t count;
    const char *headline, *note;
    double freedom; /* of the rows' variances */

    /* Only of two runs. */
    struct step_changes changes;      /* the headline's figures: of the steps, or of the ops selected in them */
    const char *why_unjudged;         /* if there are none, or they leave out too much; else NULL */
    size_t hosts_before, hosts_after; /* that have steps */
};

struct diff diff_compute(struct request *request);

/* Why the request's range or step cannot be compared, as hosts in either run have no events; else NULL. */
const char *diff_why_uncut(struct request *request);

/* The same query of the run's baseline. Close it either way. */
bool request_open_baseline(struct request *before, const struct request *after, struct error *err);

#endif
