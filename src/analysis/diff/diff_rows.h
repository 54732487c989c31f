/* diff_rows.h - two samples of steps side by side: a row for each pair of ops, and for each kind of idle time. */
#ifndef DIFF_ROWS_H
#define DIFF_ROWS_H
#include "analysis/diff/op_pairs.h"
#include "analysis/steps/step_samples.h"

struct diff_row {
    struct tree_row tree;
    const char *name, *before_name, *after_name, *match, *verdict, *category, *provenance;
    int64_t before_ps, after_ps, delta_ps, noise_ps; /* noise: the largest change that the steps' spread explains */
    const char *class_name;                          /* NULL for a group or idle time */
    enum op_class op_class;
    double before_runs, after_runs; /* of an op in a step; NAN for a group or idle time */
    double change_share;
    double variance;    /* of the change */
    double by_count_ps; /* the change that would come of the count of runs alone */
    const struct host *host;
    const struct op *op; /* of the later run; or NULL */
};

/* The filter selects both of a pair or neither, since a rebuild renames ops. */
struct op_selection {
    struct op_pairs pairs;
    bool *before, *after; /* by row of the ops */
};

struct diff_rows {
    struct diff_row *items;
    size_t count;
    struct diff_row whole; /* the mean step, or what is selected of it */
    bool is_mostly_unpaired;
};

static inline bool request_selects_ops(const struct request *request)
{
    return *request->query.scope.filter || *request->query.scope.program;
}

struct op_selection op_selection_find(struct request *request, const struct op_table *before,
                                      const struct op_table *after);
struct diff_rows diff_rows_compute(struct request *request, struct step_samples before, struct step_samples after,
                                   struct op_selection selection);

#endif
