/* regions.h - a thread pool's task is recorded as two instants, its start and its stop. Starts zeroed. */
#ifndef REGIONS_H
#define REGIONS_H
#include "base/idmap.h"
#include "model/track.h"

struct regions {
    bool *is_other;        /* by label */
    struct idmap paired;   /* the tracks that are */
    struct idmap by_start; /* to an index among the ends */
    VEC(int64_t) ends;
};

/* When the task that this event starts has stopped; its own time if it never does. All tracks are one host's. */
int64_t region_end(struct regions *regions, const struct track *track, struct event_ref start);
void regions_free(struct regions *regions);

#endif
