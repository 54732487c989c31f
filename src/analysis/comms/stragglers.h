/* stragglers.h - how long each host keeps the others waiting at their collectives, and what it was doing. */
#ifndef STRAGGLERS_H
#define STRAGGLERS_H
#include "analysis/trace/request.h"

/* What a host is doing when no call of its threads explains why it is late. */
#define OWN_OPS "its own ops"
/* The same, if it was behind already when the step started. */
#define STEP_BEFORE "the step before"

/* Of one host: in one step, or the mean over its steps. */
struct lateness {
    const char *host_name, *doing;
    int64_t step, late_ps, late_steps, clock_offset_ps;
    const struct host *host;

    /* Where it is latest. The range is on the aligned clock. */
    const char *collective;
    int64_t worst_ps, worst_step;
    const struct host *first;
    struct range meeting;
};

struct stragglers {
    struct lateness *hosts; /* the latest first */
    struct lateness *cells; /* by step, then by host; late_ps is UNKNOWN where the host met no other */
    size_t host_count, step_count;
    int64_t steady_ps; /* by which the latest host is later than the median one */
    const char *headline, *note;
};

struct stragglers stragglers_compute(struct request *request);

#endif
