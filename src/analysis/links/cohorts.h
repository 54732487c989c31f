/* cohorts.h - which step each event belongs to. A cohort is the events of one step: a root, such as a step annotation,
 * and all that the root encloses or launches. */
#ifndef COHORTS_H
#define COHORTS_H
#include "model/host.h"

struct cohort {
    const char *name; /* "train 7"; NULL for events that belong together, but that no marker calls a step */
    int64_t number;
    struct range root; /* NO_TIME if it has no marker on the host */
    bool implicit;     /* nobody marked it as a step: it is a call of a function, or launches that repeat */
    const char *title; /* if it is not the name less its number; or NULL */
    struct step_load load;
};

struct cohorts {
    VEC(struct cohort) all;
    uint32_t ***of; /* by track, lane and event: 1 + the cohort, or 0. A lane with none is NULL */
};

/* Built when first asked for, so call these from a job. */
const struct cohorts *host_cohorts(const struct host *host);

/* The time that each cohort's events cover on a device, or its programs' ops on a host; NO_TIME where it has none. */
const struct range *cohort_spans(const struct host *host, const struct process *process);

/* Gives the cohorts of one track's events, which must be asked for in order of time. */
struct cohort_cursor {
    uint32_t *const *of;
    const struct track *stand_in; /* on a TPU, the steps or modules, whose cohorts the ops take */
    uint32_t next;
    struct range span; /* of the one before that */
};

struct cohort_cursor cohort_cursor(const struct host *host, const struct track *track);

uint32_t cohort_of_stand_in(struct cohort_cursor *cursor, struct range span);

/* NONE if it has no cohort. */
static inline uint32_t cohort_of(struct cohort_cursor *cursor, struct event_ref ref, struct range span)
{
    if (cursor->stand_in)
        return cohort_of_stand_in(cursor, span);
    return cursor->of[ref.lane] ? cursor->of[ref.lane][ref.index] - 1 : NONE;
}
#endif
