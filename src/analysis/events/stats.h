/* stats.h - the stored events in scope, by name. Tracks that repeat others are left out. */
#ifndef STATS_H
#define STATS_H
#include "analysis/trace/request.h"

struct name_stats {
    const char *name;
    int64_t count;
    int64_t total_ps, self_ps;                      /* cut to the range */
    int64_t min_ps, p50_ps, p95_ps, p99_ps, max_ps; /* of whole events, by nearest rank */
};

struct stats {
    struct name_stats *items; /* by total time, descending */
    size_t count;
};

struct stats stats_compute(struct request *request);
/* The same of these tracks, whatever they repeat. */
struct stats stats_of_tracks(struct request *request, struct scoped_tracks tracks);
#endif
