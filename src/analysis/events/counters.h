/* counters.h - each counter's samples in scope, and the metrics that the runtime summed up itself. */
#ifndef COUNTERS_H
#define COUNTERS_H
#include "analysis/trace/request.h"

struct counter_row {
    const char *host_name, *process;
    struct metric is;       /* the mean is over time; percentiles are of the samples, by nearest rank */
    struct scoped_track of; /* the track is NULL for a metric */
    struct range range;     /* of the samples in scope, on the host's clock */
};

struct counter_table {
    struct counter_row *rows;
    size_t count;
    const char *note;
};

struct counter_table counters_compute(struct request *request);

#endif
