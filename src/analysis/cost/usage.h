/* usage.h - work set against the time it took. It adds up over ops, devices and hosts, whatever their peaks. */
#ifndef USAGE_H
#define USAGE_H
#include "model/host.h"
#include "model/scope.h"

#define LEAST_COVER 0.25

struct usage {
    struct cost cost;
    double work_ps;    /* the time of all the work, whether its cost is known or not */
    double empty_ps;   /* the time with no work, which is in the next four too */
    double costed_ps;  /* the time of the work whose FLOPs are known */
    double elapsed_ps; /* of all that has a cost, until work that was handed to other threads ended */
    double nominal_ps; /* the same at the device's nominal clock, of what has FLOPs: what their rate is over */
    double traffic_ps; /* the elapsed time of what has traffic: what that rate is over */
    const char *doubt; /* why some cost is left out of the utilizations; or NULL */

    /* The time that the work would take at each peak; NAN if the peak is unknown. */
    double compute_ps, hbm_ps, on_chip_ps[MEMORY_COUNT][ACCESS_COUNT];
    double link_ps; /* spent waiting for the link to the host, which has no known peak */
};

struct timing {
    double time_ps, overrun_ps;
    double clock_gain_ps; /* what the time would gain at the nominal clock */
};

struct usage usage_of(const struct cost *cost, struct timing timing, const struct peaks *peaks);
void usage_add(struct usage *sum, const struct usage *usage);

/* Of one op: takes a cost that cannot be right out of the utilizations, and says why. Its FLOPs and bytes stay. A peak
 * from the options is the user's to judge. */
void usage_drop_impossible(struct usage *usage, const struct op *op, const struct scope *scope);
/* For work of a type for which its chip has no peak, so that it does not make a sum unknown. */
void usage_drop_flops(struct usage *usage, const char *doubt);

/* Time in which no work was done: idle, or a loop's own. */
void usage_add_empty(struct usage *sum, double time_ps);

/* The share of the work's time that usage_flops() speaks for. */
double usage_cover(const struct usage *usage);

/* NAN if unknown, or known for too little of the work's time to stand for it. */
double usage_flops(const struct usage *usage);
double usage_hbm(const struct usage *usage);
double usage_on_chip(const struct usage *usage, enum memory memory, enum access access);

/* Why the op may show more than 100% of a peak; NULL if it does not. */
const char *usage_excess_cause(const struct usage *usage, const struct op *op);

/* The resource that is closest to its peak, or NULL if none is known to be in use. Sets the time at that peak. */
const char *usage_bound(const struct usage *usage, double *ideal_ps);
#endif
