#include "analysis/memory/growth.h"

#include <stdlib.h>

enum { FEWEST_STEPS = 3, LEAST_PERCENT = 1 };

/* Of the blocks that were allocated from one position on, and outlive another by a step. */
static const char *main_keeper(const struct allocator *allocator, int64_t from, int64_t until, int64_t outlived)
{
    struct block_walk walk = block_walk_start(allocator);
    struct idmap by_owner = {0};
    VEC(int64_t) sums = {0};
    const char *keeper = NULL;
    int64_t most = 0;

    for (struct block_life life; block_walk_next(&walk, &life);) {
        uintptr_t owner = (uintptr_t)life.block->owner;

        if (life.first < from || life.first >= until || life.end <= outlived)
            continue;

        uint32_t index = idmap_get(&by_owner, owner);

        if (index >= sums.count) {
            idmap_put(&by_owner, owner, index = (uint32_t)sums.count);
            vec_push(&sums, 0);
        }

        int64_t *sum = &sums.items[index];

        *sum = add_capped(*sum, life.block->bytes);
        keeper = *sum > most ? life.block->owner : keeper;
        most = MAX(most, *sum);
    }
    idmap_free(&by_owner);
    free(sums.items);
    return keeper;
}

/* A step starts where a forward pass follows a backward one, or an optimizer. So the first step, in which the optimizer
 * makes its state, lies before the first start. What counts is the last stretch in which every step added some. */
struct growth growth_until(const struct allocator *allocator, int64_t position)
{
    const struct snapshot *all = allocator->snapshots;
    int64_t first = 0, before_last = 0, last = 0, steps = 0;
    bool is_past_forward = false;

    for (int64_t i = 1; i <= position; i++) {
        if (all[i].kind != SNAPSHOT_BLOCK || all[i].frees || all[i].is_older)
            continue;
        is_past_forward |=
            all[i].role == BUFFER_GRADIENT || all[i].role == BUFFER_TEMPORARY || all[i].role == BUFFER_OPTIMIZER;
        if (all[i].role != BUFFER_ACTIVATION || !is_past_forward)
            continue;
        is_past_forward = false;
        steps = last && all[i - 1].heap_bytes > all[last - 1].heap_bytes ? steps + 1 : 0;
        first = steps ? first : i;
        before_last = last;
        last = i;
    }

    int64_t bytes = steps < FEWEST_STEPS ? 0 : all[last - 1].heap_bytes - all[first - 1].heap_bytes;

    if (bytes <= allocator->peak_bytes / 100 * LEAST_PERCENT)
        return (struct growth){0};
    return (struct growth){bytes, steps, main_keeper(allocator, first, before_last, last)};
}
