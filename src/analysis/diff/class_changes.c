#include "analysis/diff/class_changes.h"

#include "analysis/diff/verdict.h"
#include "base/builder.h"
#include "base/units.h"
#include "names/classes.h"

enum { MOST_CLASSES_TOLD = 3 };

struct class_change {
    const char *name;
    double delta_ps, variance;
};

static int by_size(const void *left, const void *right)
{
    const struct class_change *a = left, *b = right;

    return COMPARE(fabs(b->delta_ps), fabs(a->delta_ps));
}

/* With one step a side the variance is unknown, and the headline already says that nothing is sure. */
static bool stands_out(const struct class_change *change, double step_ps, double freedom)
{
    return fabs(change->delta_ps) > SMALLEST_CHANGE * step_ps &&
           (isnan(change->variance) ||
            fabs(change->delta_ps) > critical_value(CLASS_COUNT, freedom) * sqrt(change->variance));
}

const char *class_changes_describe(const struct diff *diff, struct arena *arena)
{
    struct class_change changes[CLASS_COUNT] = {0};
    double step_ps = 0, largest_op_ps = 0;
    struct builder text = {0};

    for (const struct diff_row *row = diff->rows; row && row < diff->rows + diff->count; row++) {
        if (row->tree.depth)
            return NULL;
        step_ps += (double)row->before_ps;
        if (!row->class_name)
            continue;
        changes[row->op_class].name = row->class_name;
        changes[row->op_class].delta_ps += (double)row->delta_ps;
        changes[row->op_class].variance += row->variance;
        largest_op_ps = fmax(largest_op_ps, fabs((double)row->delta_ps));
    }
    sort(changes, CLASS_COUNT, sizeof *changes, by_size);
    if (largest_op_ps >= fabs(changes->delta_ps) / 2)
        return NULL;
    for (const struct class_change *change = changes; change < changes + MOST_CLASSES_TOLD; change++)
        if (stands_out(change, step_ps, diff->freedom))
            builder_printf(&text, "%s %s %s%s", text.text.count ? "," : "By class:", change->name,
                           change->delta_ps > 0 ? "+" : "", format_time(round_capped(change->delta_ps)).text);
    return text.text.count ? arena_printf(arena, "%s.", builder_finish(&text, arena)) : NULL;
}
