/* op_times.h - one device's events, reduced to the time and runs of each op. */
#ifndef OP_TIMES_H
#define OP_TIMES_H
#include "analysis/trace/matcher.h"

struct op_time {
    int64_t occurrences, total_ps, self_ps, eager_ps;
    double runs;       /* less than occurrences where the range cuts a run short */
    double overrun_ps; /* how long its work went on after its events had ended */
    double extra_ps;   /* what the total would gain at the device's nominal clock */
    double declared_flops, declared_model_flops, declared_bytes;
    bool starts_midway; /* the range begins inside a run of several kernels */
};

struct timed_op {
    uint32_t op;
    struct op_time time;
};

struct device_times {
    const struct host *host;
    const struct process *process;
    struct range range;
    const struct sieve *sieve; /* NULL lets every event through */

    VEC(struct timed_op) ops; /* those that ran; the caller frees them */
    int64_t idle_ps;
};

/* Takes the first four members and sets the rest. */
void device_times_measure(struct device_times *device, const struct progress *progress);
#endif
