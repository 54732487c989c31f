#include "analysis/steps/typical_step.h"

#include <stdlib.h>

#include "analysis/trace/steps.h"

struct candidate {
    const struct step *step;
    uint64_t kind;
    int64_t length_ps;
};

static int by_kind_and_length(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->length_ps != b->length_ps ? COMPARE(a->length_ps, b->length_ps) : COMPARE(a->step, b->step);
}

const struct step *typical_step(const struct steps *steps, const struct process *process)
{
    VEC(struct candidate) all = {0};
    const struct step *typical = NULL;
    int64_t most_ps = 0;

    for (int partial = 0; partial < 2 && !all.count; partial++) {
        for (size_t i = 0; i < steps->all.count; i++) {
            const struct step *step = &steps->all.items[i];
            int64_t length_ps = range_length(step_window(steps, step, process));

            if (step->partial == partial && length_ps)
                vec_push(&all, (struct candidate){step, hash_mix(hash_text(step->title), hash_text(step->programs)),
                                                  length_ps});
        }
    }
    vec_sort(&all, by_kind_and_length);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && all.items[end].kind == all.items[first].kind)
            end++;

        const struct candidate *median = &all.items[(first + end - 1) / 2];
        /* Not their sum, which one compilation may decide. */
        int64_t total_ps = multiply_capped(median->length_ps, (int64_t)(end - first));

        typical = total_ps > most_ps ? median->step : typical;
        most_ps = MAX(most_ps, total_ps);
    }
    free(all.items);
    return typical;
}
