/* op_totals.h - the time and work of each program and op name, summed over runs, devices and hosts: core time, not wall
 * time. A total is small, since there may be a million; op_table.h works out all its figures. */
#ifndef OP_TOTALS_H
#define OP_TOTALS_H
#include "analysis/cost/usage.h"
#include "analysis/trace/request.h"

struct op_total {
    const struct op *op;
    const struct host *host; /* the first that ran it, and on which device */
    const struct process *device;
    int64_t occurrences, total_ps, self_ps, eager_ps;
    struct usage *usage; /* NULL if all that it would say is total_ps */
};

struct op_totals {
    struct op_total *items; /* by self time, descending */
    size_t count;
    int64_t op_ps, idle_ps; /* of the devices in scope, whatever the program and the filter */
    size_t devices;
    bool has_only_shares; /* times and costs are parts of a whole that is not known, and not to be shown */
    bool on_host;         /* these are the ops of the hosts' threads */
};

/* Of the devices or of the hosts' threads. Obeys the scope, but of its filter only one on arguments. */
struct op_totals op_totals_of(struct request *request, bool on_host, struct arena *arena);
/* Of the devices, or if none has ops, of the threads. */
struct op_totals op_totals_compute(struct request *request, struct arena *arena);

struct usage op_total_usage(const struct op_total *total);
struct peaks op_total_peaks(const struct op_total *total, const struct scope *scope);
#endif
