/* finding.h - one thing to try, with what it would win and where its evidence is. */
#ifndef FINDING_H
#define FINDING_H
#include "model/host.h"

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

#endif
