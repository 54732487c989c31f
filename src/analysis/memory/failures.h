/* failures.h - the allocations that failed, each with its cause. */
#ifndef FAILURES_H
#define FAILURES_H
#include "analysis/memory/allocators.h"

enum failure_cause { CAUSE_UNTOLD, CAUSE_CAPACITY, CAUSE_FRAGMENTATION, CAUSE_OTHER_PROCESS };

struct failure_row {
    struct failure is; /* its time is on the run's clock */
    const struct host *host;
    const struct allocator *allocator; /* or NULL */
    int64_t position;                  /* among that one's snapshots */
    enum failure_cause cause;
    int64_t idle_bytes;    /* reserved and not in use */
    int64_t outside_bytes; /* at least so much of the device is not this allocator's */
    const char *host_name, *cause_name;
    const char *asked, *found, *reason; /* sentences; the second is NULL if the file says nothing of it */
    const char *message;                /* all three */
};

struct failures {
    struct failure_row *rows; /* by host, and then in their order */
    size_t count;
};

struct failures failures_compute(struct request *request);
/* The last of the host whose failure says most, since a job survives some; or NULL. */
const struct failure_row *telling_failure(const struct failures *failures);
bool run_has_failures(const struct run *run);

#endif
