/* A server's steps by phase and batch size. */
#include "analysis/findings/overview.h"
#include "analysis/steps/serving.h"
#include "base/text.h"
#include "base/units.h"

enum { MOST_LINES = 4 };

static void describe_row(struct figures *out, const struct serving_row *row)
{
    const char *rate =
        isnan(row->tokens_per_second)
            ? ""
            : arena_printf(out->arena, row->tokens_per_second < 100 ? ", %.1f tokens/s" : ", %.0f tokens/s",
                           row->tokens_per_second);

    figure_add(out,
               arena_printf(out->arena, "%s %s", row->kind->first->rows->title, format_count(row->batch_size).text),
               "tokens_per_second", "",
               arena_printf(out->arena, "%s %s %s%s, %s idle", format_count(row->steps).text, glyph("×", "x"),
                            format_time(row->median_ps).text, rate, format_share(row->idle_share).text))
        ->amount = row->tokens_per_second;
}

/* Each phase gets a line before any gets a second. */
void describe_serving(struct figures *out)
{
    struct serving serving = serving_compute(&out->steps, out->arena);
    bool *is_shown = arena_new(out->arena, bool, serving.count);
    size_t first = out->all.count, shown = 0;
    unsigned phases = 0;

    for (int again = 0; again < 2; again++) {
        for (size_t i = 0; i < serving.count && shown < MOST_LINES; i++) {
            unsigned phase = 1U << serving.rows[i].kind->first->rows->load.phase;

            if (!is_shown[i] && (again || !(phases & phase))) {
                is_shown[i] = true;
                phases |= phase;
                shown++;
            }
        }
    }
    for (size_t i = 0; i < serving.count; i++)
        if (is_shown[i])
            describe_row(out, &serving.rows[i]);
    if (serving.count > shown)
        figure_add(out, "Other steps", "more_kinds", "",
                   arena_printf(out->arena, "and %zu more batch sizes", serving.count - shown));
    figures_lead_to(out, first, "serving");
}
