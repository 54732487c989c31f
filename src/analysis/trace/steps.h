/* steps.h - a host's steps, in order of time: from its markers, or else from work that repeats. Times are on the
 * host's own clock. */
#ifndef STEPS_H
#define STEPS_H
#include "analysis/trace/program_runs.h"

/* Built when first asked for, so call this from a job. */
const struct steps *host_steps(const struct host *host);
/* NULL until then. */
const struct steps *host_steps_peek(const struct host *host);

/* What to add to the numbers of this host's steps to get the run's. Inferred steps are matched by time. */
int64_t step_shift(const struct run *run, const struct host *host);

/* The first of that number, since train and eval steps may share one; or NULL. */
const struct step *step_numbered(const struct run *run, const struct host *host, int64_t number);
/* On one device, or on all if the process is NULL or none of them. */
struct range step_window(const struct steps *steps, const struct step *step, const struct process *process);

/* The rest is shared with inferred_steps.c. */
void infer_steps(const struct host *host, struct steps *steps, struct arena *arena);

#endif
