/* collective_runs.h - each run of a collective on one device. An asynchronous one runs from its start to its done. */
#ifndef COLLECTIVE_RUNS_H
#define COLLECTIVE_RUNS_H
#include "model/host.h"

struct collective {
    const struct op *op; /* of a channel, the first of its ops to run */
    struct collective_facts facts;
    uint64_t key;  /* the same on every host */
    int64_t group; /* that this device is in; or UNKNOWN */
};

struct collective_runs {
    VEC(struct collective) collectives;
    struct collective_run_list all; /* in order of start */
};

/* Built when first asked for, so call this from a job. */
const struct collective_runs *collective_runs_on(const struct host *host, const struct process *process);

/* The same for all who take part; 0 if they cannot be told. The shift is the host's step_shift(). */
uint64_t meeting_key(const struct collective_runs *runs, const struct collective_run *run, int64_t shift);

#endif
