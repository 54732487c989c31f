/* verdict.h - whether a change in time is more than noise. */
#ifndef VERDICT_H
#define VERDICT_H
#include <stdint.h>

#include "base/arena.h"

/* Two captures also differ in ways that no spread within one shows. */
#define SMALLEST_CHANGE 0.02

/* How many standard errors noise may reach in any of so many figures; NAN with no degree of freedom. */
double critical_value(double figures, double freedom);

/* slower, faster, unsure or same. noise_ps is NAN if unknown; no change under floor_ps counts. */
const char *verdict_on(int64_t before_ps, int64_t after_ps, double noise_ps, double floor_ps);
/* The same of whole steps, which are called the same only if they are close. */
const char *verdict_on_steps(int64_t before_ps, int64_t after_ps, double noise_ps);

/* "5 ms → 6 ms, +20.0% (slower)"; the verdict may be NULL. */
const char *change_text(int64_t before_ps, int64_t after_ps, const char *verdict, struct arena *arena);

#endif
