/* step_windows.h - where one step ends and the next begins. */
#ifndef STEP_WINDOWS_H
#define STEP_WINDOWS_H
#include "model/host.h"

/* Gives steps that are in order their windows, and returns the first device that a step reaches. If there is none, the
 * first device has the markers' windows. */
size_t place_steps(const struct host *host, struct steps *steps);

/* On all devices. */
struct range step_whole_work(const struct steps *steps, const struct step *step);

#endif
