/* typical_step.h - the step to show first. */
#ifndef TYPICAL_STEP_H
#define TYPICAL_STEP_H
#include "model/host.h"

/* Of the kind that takes most time, the step of median length on this process, which may be NULL. Partial steps count
 * only if there are no others. NULL if no step has a length. */
const struct step *typical_step(const struct steps *steps, const struct process *process);
#endif
