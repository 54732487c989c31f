/* findings.h - the few things that would recover the most time in a step. No moment is claimed by two of them. */
#ifndef FINDINGS_H
#define FINDINGS_H
#include "analysis/trace/request.h"

struct finding {
    const char *kind, *message;
    const char *evidence; /* as options of the command line */
    int64_t rank, recoverable_ps;
    double step_share;

    /* Where Enter leads: the op, or else the pane at that step. */
    const char *pane;
    const struct host *host;
    const struct op *op;
    int64_t step; /* or UNKNOWN */
};

struct findings {
    struct finding *rows; /* the largest first, but unexplained time last */
    size_t count;
    const char *note;
};

struct findings findings_compute(struct request *request);

#endif
