#include <inttypes.h>

#include "analysis/findings/finder.h"

#define OUTLIER_FACTOR 1.5

/* What a long step has beyond the median one of its kind, in the parts that no other rule has claimed whole. */
void find_outliers(struct finder *in)
{
    static const enum step_part parts[] = {STEP_COMPUTE, STEP_OTHER};
    const struct step_kind *kind = in->steps->kinds;
    const struct run_step *first = in->steps->steps, *end = first + in->steps->step_count, *median = first,
                          *worst = NULL;
    double excess_ps[COUNT(parts)] = {0}, worst_ps = 0;
    int64_t count = 0;

    while (median + 1 < end && (!step_counts(kind, median) || median->duration_ps != kind->median_ps))
        median++;
    for (const struct run_step *step = first; step < end; step++) {
        double own_ps = 0;

        for (size_t i = 0; step_counts(kind, step) &&
                           (double)step->duration_ps > OUTLIER_FACTOR * (double)kind->median_ps && i < COUNT(parts);
             i++) {
            double more_ps = (double)MAX(step->parts_ps[parts[i]] - median->parts_ps[parts[i]], 0) *
                             (double)step->row_count / in->left.rows;

            excess_ps[i] += more_ps;
            own_ps += more_ps;
        }
        count += own_ps > 0;
        worst = own_ps > worst_ps ? step : worst;
        worst_ps = fmax(worst_ps, own_ps);
    }
    if (!worst || !finder_matters(in, fmin(excess_ps[0], in->left.parts_ps[parts[0]]) +
                                          fmin(excess_ps[1], in->left.parts_ps[parts[1]])))
        return;

    struct finding *finding = finder_add(
        in, "outlier", finder_take(in, parts[0], excess_ps[0]) + finder_take(in, parts[1], excess_ps[1]), "diff",
        arena_printf(in->request->arena,
                     "%" PRId64 " step%s far longer than the median, most of all step %" PRId64 ": compare the two.",
                     count, count > 1 ? "s take" : " takes", worst->number));

    finding->step = worst->number;
    finding->evidence = arena_printf(in->request->arena, "--pane diff --step %" PRId64, worst->number);
}
