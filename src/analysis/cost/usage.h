/* usage.h - work set against the time it took. It adds up over ops, devices and hosts, whatever their peaks. */
#ifndef USAGE_H
#define USAGE_H
#include "model/host.h"

struct usage {
    struct cost cost;
    double costed_ps;  /* the time of the work whose cost is known */
    double elapsed_ps; /* that, and the time until work that was handed to other threads ended: what rates are over */
    double nominal_ps; /* the same, at the device's nominal clock */

    /* The time that the work would take at each peak; NAN if the peak is unknown. */
    double compute_ps, hbm_ps, on_chip_ps[MEMORY_COUNT][ACCESS_COUNT];
};

struct timing {
    double time_ps, overrun_ps;
    double clock_gain_ps; /* what the time would gain at the nominal clock */
};

struct usage usage_of(const struct cost *cost, struct timing timing, const struct peaks *peaks);
void usage_add(struct usage *sum, const struct usage *usage);

/* Time in which no work was done: idle, or a loop's own. */
void usage_add_empty(struct usage *sum, double time_ps);

/* NAN if unknown. They may pass 1. */
double usage_flops(const struct usage *usage);
double usage_hbm(const struct usage *usage);
double usage_on_chip(const struct usage *usage, enum memory memory, enum access access);

/* Why the op may show more than 100% of a peak; NULL if it does not. */
const char *usage_excess_cause(const struct usage *usage, const struct op *op);

/* The resource that is closest to its peak, or NULL if none is known to be in use. Sets the time at that peak. */
const char *usage_bound(const struct usage *usage, double *ideal_ps);
#endif
