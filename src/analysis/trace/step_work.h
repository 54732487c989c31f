/* step_work.h - where each cohort's work lies on a device. Streams do not keep in step with each other: one that
 * prefetches runs ahead, and one that saves results runs behind. So only the bulk says where a step is. */
#ifndef STEP_WORK_H
#define STEP_WORK_H
#include "model/host.h"

/* Work that waits longer than this after its launch waits for something else. */
#define LONGEST_LAUNCH_PS INT64_C(250000000)

struct step_work {
    struct range bulk;         /* on the streams that do most of its compute; NO_TIME if it has none */
    const struct track *track; /* of the bulk's first event */
    struct range launch;       /* of that event; or NO_TIME */
    int64_t tail_ps;           /* when the kernels on its other streams end */
    int64_t events;            /* on all streams; 0 where there are no streams */
};

struct device_work {
    struct step_work *of; /* by cohort */
    int64_t lag_ps;       /* that all work has behind its launch, from a late clock or a backlog; negative if early */
};

/* Built when first asked for, so call this from a job. */
const struct device_work *device_work(const struct host *host, const struct process *process);

#endif
