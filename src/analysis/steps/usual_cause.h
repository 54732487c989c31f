/* usual_cause.h - the calls that a finding blames for the idle parts of the steps. */
#ifndef USUAL_CAUSE_H
#define USUAL_CAUSE_H
#include "analysis/steps/step_table.h"

/* A call, with the idle time that passes in it in the mean step. A step keeps only its main causes, so it is a floor.
 */
struct usual_cause {
    const char *name;
    double parts_ps[STEP_PARTS];
};

struct usual_causes {
    struct usual_cause *items;
    size_t count;
};

struct usual_causes usual_causes(struct request *request, const struct step_table *steps, bool counts_partial);

#endif
