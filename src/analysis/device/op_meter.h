/* op_meter.h - sums the events of tracks into the time and runs of each op. */
#ifndef OP_METER_H
#define OP_METER_H
#include "analysis/trace/matcher.h"

struct device_times {
    const struct host *host;
    const struct process *process;
    struct range range;
    const struct sieve *sieve; /* NULL lets every event through */

    struct timed_ops ops; /* those that ran; the caller frees them */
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
