#include <inttypes.h>

#include "analysis/findings/finder.h"
#include "base/units.h"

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
        double more_ps[COUNT(parts)], own_ps = 0, longer_ps = (double)(step->duration_ps - kind->median_ps),
                                      explained_ps = 0;

        if (!step_counts(kind, step) || (double)step->duration_ps <= OUTLIER_FACTOR * (double)kind->median_ps)
            continue;
        for (size_t i = 0; i < COUNT(parts); i++)
            explained_ps += more_ps[i] = (double)MAX(step->parts_ps[parts[i]] - median->parts_ps[parts[i]], 0);
        /* One that is long for another reason, such as a compile, is that finding's. */
        for (size_t i = 0; explained_ps >= longer_ps / 2 && i < COUNT(parts); i++) {
            excess_ps[i] += more_ps[i] *= (double)step->row_count / in->left.rows;
            own_ps += more_ps[i];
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
                     "Step %" PRId64 " takes %s, %.1f times the median%s: compare it with step %" PRId64 ".",
                     worst->number, format_time(worst->duration_ps).text,
                     ratio((double)worst->duration_ps, (double)kind->median_ps),
                     count > 1 ? arena_printf(in->request->arena, ", and %" PRId64 " more %s long", count - 1,
                                              count > 2 ? "are" : "is")
                               : "",
                     median->number));

    finding->step = worst->number;
    finding->evidence = arena_printf(in->request->arena, "--pane diff --step %" PRId64, worst->number);
}
