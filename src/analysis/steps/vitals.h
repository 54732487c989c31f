/* vitals.h - the three figures by which one capture of a job is held against the next. */
#ifndef VITALS_H
#define VITALS_H
#include "analysis/trace/request.h"

enum vital {
    VITAL_STEP_PS,    /* the median whole step of the kind that takes most time */
    VITAL_IDLE_SHARE, /* of those steps, when a device runs nothing */
    VITAL_PEAK_BYTES, /* of the fullest allocator */
    VITAL_PLAN_BYTES, /* the highest that a program plans, which stands in where no allocator is recorded */
    VITALS
};

struct vitals {
    double of[VITALS]; /* NAN if unknown */
};

#define NO_VITALS ((struct vitals){{NAN, NAN, NAN, NAN}})

struct vitals vitals_compute(struct request *request);
#endif
