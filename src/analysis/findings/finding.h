/* finding.h - one thing to try, with what it would win and where its evidence is. */
#ifndef FINDING_H
#define FINDING_H
#include "model/host.h"

struct saving {
    uint64_t key; /* the op_hash() of an op, or the hash of a kernel's name */
    double share; /* of its time */
};

/* What a replay changes to cure a fault. All 0 if it cannot. */
struct remedy {
    const char *removed; /* what stands before the "=" of a speedup; or NULL */
    const struct saving *savings;
    size_t saving_count;
    unsigned parts; /* of a step, a bit for each, in which the fault shows */
};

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

    struct remedy remedy;
    bool is_replayed; /* else what it can recover is an upper bound */
    const char *basis;
};

#endif
