/* step_changes.h - how the whole steps of two runs differ: the median of each kind that both have, which one long step
 * cannot move, and the mean of all, which it does. A step's time is that of its slowest device. */
#ifndef STEP_CHANGES_H
#define STEP_CHANGES_H
#include "analysis/steps/step_table.h"

struct timed_steps {
    const struct step_table *table;
    const int64_t *times_ps; /* by step; NULL for their durations */
};

struct step_change {
    const char *subject; /* "median step" */
    int64_t before_ps, after_ps;
    const char *verdict;
    const struct step_kind *before, *after; /* NULL for the mean */
};

struct step_changes {
    /* The main kind's median, that of the kind that grew most if it grew more, and the mean. The one that tells most
     * comes first, and no figure that is left out grew more than these. None unless both runs have whole steps. */
    struct step_change figures[3];
    size_t count;
    const struct step_kind *before, *after; /* whose ops explain the change; NULL if no kind is in both runs */
    const char *lone_kind;                  /* one that repeats in a run, and that the other lacks; or NULL */
};

struct step_changes step_changes_compute(struct timed_steps before, struct timed_steps after, struct arena *arena);

/* As a share of the time before; infinite from nothing. */
double growth_of(int64_t before, int64_t after);

#endif
