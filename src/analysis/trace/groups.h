/* groups.h - which step each event belongs to. A step starts at a root, such as a step annotation, and takes in
 * all that the root encloses or launches. */
#ifndef GROUPS_H
#define GROUPS_H
#include "model/host.h"

struct group {
    const char *name; /* "train 7"; NULL for events that belong together, but that no marker calls a step */
    int64_t number;
    struct range root; /* NO_TIME if it has no marker on the host */
    bool implicit;     /* its root is a call of a function, which nobody marked as a step */
};

struct groups {
    VEC(struct group) all;
    uint32_t ***of; /* by track, lane and event: 1 + the group, or 0. A lane with none is NULL */
};

/* Built when first asked for, so call these from a job. */
const struct groups *host_groups(const struct host *host);

/* The time that each group's events cover on a device, or its programs' ops on a host; NO_TIME where it has none. */
const struct range *group_spans(const struct host *host, const struct process *process);

/* Gives the groups of one track's events, which must be asked for in order of time. */
struct group_cursor {
    uint32_t *const *of;
    const struct track *stand_in; /* on a TPU, the steps or modules, whose groups the ops take */
    uint32_t next;
    struct range span; /* of the one before that */
};

struct group_cursor group_cursor(const struct host *host, const struct track *track);

uint32_t group_of_stand_in(struct group_cursor *cursor, struct range span);

/* NONE if it has no group. */
static inline uint32_t group_of(struct group_cursor *cursor, struct event_ref ref, struct range span)
{
    if (cursor->stand_in)
        return group_of_stand_in(cursor, span);
    return cursor->of[ref.lane] ? cursor->of[ref.lane][ref.index] - 1 : NONE;
}
#endif
