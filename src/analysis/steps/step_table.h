/* step_table.h - the steps in scope: on each device, over all devices, and summed up by kind. A step that touches the
 * scope's range counts whole. Times are on the run's clock. */
#ifndef STEP_TABLE_H
#define STEP_TABLE_H
#include "analysis/steps/step_parts.h"
#include "analysis/trace/request.h"

/* One step, over all its devices and hosts. */
struct run_step {
    const char *name, *kind;
    int64_t number;
    bool inferred, partial;
    struct range window;          /* NO_TIME in a saved result */
    int64_t duration_ps;          /* the longest */
    int64_t parts_ps[STEP_PARTS]; /* the means */
    const struct step_row *rows;
    size_t row_count;
    const struct run_step *next_of_kind; /* or NULL */
};

/* Of the whole steps of one kind, or of its partial ones if it has no others. */
struct step_kind {
    const char *name;
    const struct run_step *first; /* of all its steps, partial ones too */
    int64_t count, partial_count;
    int64_t mean_ps, deviation_ps, min_ps, median_ps, max_ps;
    int64_t parts_ps[STEP_PARTS], inferred_input_ps, to_device_ps,
        untraced_ps;  /* the means, for each step and device */
    int64_t whole_ps; /* the sum of the parts */
};

struct step_table {
    struct step_row *rows; /* by step, then by host and device */
    struct run_step *steps;
    struct step_kind *kinds; /* the one that takes most time first */
    size_t row_count, step_count, kind_count;
    const char *note; /* why there are none, or that they are inferred; else NULL */
};

/* The filter matches a step's name or kind. */
struct step_table step_table_compute(struct request *request, bool obeys_filter);

struct step_table step_table_of_kind(const struct step_table *table, const struct step_kind *kind, struct arena *arena);

/* Unfiltered, and computed once for the request. */
const struct step_table *request_steps(struct request *request);

/* Whether its kind's figures count it. */
bool step_counts(const struct step_kind *kind, const struct run_step *step);

const struct run_step *kind_median_step(const struct step_kind *kind);

static inline bool kind_is_served(const struct step_kind *kind)
{
    return kind->first->rows->load.is_served;
}

extern const char *const step_part_names[STEP_PARTS];

#endif
