#include "analysis/steps/serving.h"

#include <stdlib.h>

#include "base/order.h"

static struct serving_row sum_up(const struct step_kind *kind)
{
    const int64_t *parts_ps = kind->parts_ps;
    int64_t idle_ps = kind->whole_ps - parts_ps[STEP_COMPUTE] - parts_ps[STEP_COLLECTIVE] - parts_ps[STEP_TRANSFER];
    struct serving_row row = {.phase = kind->first->rows->phase,
                              .batch_size = kind->first->rows->load.batch_size,
                              .median_ps = kind->median_ps,
                              .idle_share = ratio((double)idle_ps, (double)kind->whole_ps),
                              .kind = kind,
                              .median = kind_median_step(kind)};
    VEC(int64_t) tokens = {0};
    double all_tokens = 0;

    for (const struct run_step *step = kind->first; step; step = step->next_of_kind) {
        if (!step_counts(kind, step))
            continue;
        row.steps++;
        row.total_ps = add_capped(row.total_ps, step->duration_ps);
        all_tokens += step->rows->load.tokens == UNKNOWN ? NAN : (double)step->rows->load.tokens;
        vec_push(&tokens, step->rows->load.tokens);
    }
    row.tokens = isnan(all_tokens) ? UNKNOWN : median_of(tokens.items, tokens.count);
    row.tokens_per_second = ratio(all_tokens, (double)row.total_ps / 1e12);
    free(tokens.items);
    return row;
}

struct serving serving_compute(const struct step_table *steps, struct arena *arena)
{
    struct serving out = {arena_new(arena, struct serving_row, steps->kind_count), 0};
    double whole_ps = 0;

    for (const struct step_kind *kind = steps->kinds; kind < steps->kinds + steps->kind_count; kind++)
        if (kind_is_served(kind))
            out.rows[out.count++] = sum_up(kind);
    for (size_t i = 0; i < out.count; i++)
        whole_ps += (double)out.rows[i].total_ps;
    for (size_t i = 0; i < out.count; i++)
        out.rows[i].time_share = ratio((double)out.rows[i].total_ps, whole_ps);
    return out;
}
