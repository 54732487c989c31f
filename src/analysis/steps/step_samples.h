/* step_samples.h - the time of each op in each step of one kind, as a mean over the devices. */
#ifndef STEP_SAMPLES_H
#define STEP_SAMPLES_H
#include "analysis/ops/op_table.h"
#include "analysis/steps/step_table.h"

/* The columns that follow the ops'. The drift is how much longer the ops take on the timeline than by the device's own
 * clock. The rest is the step less all the others: idle time, less what overlaps. */
enum {
    SAMPLE_INPUT,
    SAMPLE_COMPILE,
    SAMPLE_LAUNCH,
    SAMPLE_HOST,
    SAMPLE_DRIFT,
    SAMPLE_REST,
    SAMPLE_STEP,
    SAMPLE_EXTRAS
};

struct sample {
    double mean_ps, variance; /* of one step; NAN if there is only one, or no events to tell */
    double runs;              /* of an op in one step; NAN if unknown */
};

struct step_samples {
    const struct op_table *ops;
    struct sample *columns; /* by row of the ops, then the extras */
    double steps;           /* that a mean is over */
    double freedom;         /* the degrees of it that the variances have */
};

/* Of the kind's counted steps but one, or of only one; either may be NULL. With no kind, the capture is one step. */
struct step_samples step_samples_compute(struct request *request, const struct step_kind *kind,
                                         const struct run_step *without, const struct run_step *only);

bool steps_have_events(const struct step_table *steps);

/* For each of request_steps(), the self time of these rows of request_ops() on the device where that is longest. The
 * steps must have events. */
const int64_t *step_times_of_ops(struct request *request, const bool *is_selected);

#endif
