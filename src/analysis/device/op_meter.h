/* op_meter.h - sums the events of tracks into the time and runs of each op. */
#ifndef OP_METER_H
#define OP_METER_H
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

struct op_list {
    VEC(uint32_t) all;
};

struct op_sums {
    struct op_time *times; /* by op */
    struct range device_span;
    struct op_list *met; /* if set, gets each op that is added to, once or more */
};

/* Beside a device, a host's threads still run the framework's own ops. */
static inline bool is_measured(const struct track *track)
{
    return track->runs_ops || track->role == TRACK_THREAD;
}

/* Adds the track's events in the device's range. A long track is summed once, block by block, and a range then costs
 * only the two blocks that it cuts. */
void op_meter_add(struct op_sums *sums, const struct device_times *device, const struct track *track,
                  const struct progress *progress);
#endif
