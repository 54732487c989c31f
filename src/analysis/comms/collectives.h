/* collectives.h - a row for each collective op and each channel, summed over devices and hosts. */
#ifndef COLLECTIVES_H
#define COLLECTIVES_H
#include "analysis/device/collective_runs.h"
#include "analysis/trace/request.h"

/* One device's part in one run of a collective. */
struct attendance {
    uint64_t meeting; /* the same for all who take part; 0 if they cannot be told */
    const struct host *host;
    const struct process *process;
    const struct collective *collective;
    const struct collective_run *run;
    uint32_t device; /* counted over the run */
};

struct attendances {
    VEC(struct attendance) all; /* those of a meeting stand together */
    uint32_t devices;
};

/* Of every device, whatever the scope, since a wait is measured against the others. The caller frees the items. */
struct attendances attendances_compute(struct request *request);

struct collective_table {
    struct collective_row *rows; /* by exposed time, descending */
    size_t count;
    const char *note;
};

struct collective_table collectives_compute(struct request *request);

#endif
