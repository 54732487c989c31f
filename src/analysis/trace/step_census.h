/* step_census.h - how many events each step has, which tells whether a capture cut it short. */
#ifndef STEP_CENSUS_H
#define STEP_CENSUS_H
#include "model/host.h"

/* A capture cuts its first and last steps short. A host that runs ahead leaves several with no work at all. */
void mark_partial_steps(const struct host *host, struct steps *steps);

#endif
