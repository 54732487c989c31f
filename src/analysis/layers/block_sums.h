/* block_sums.h - adds up the layers of stacks, steps and devices, position by position. */
#ifndef BLOCK_SUMS_H
#define BLOCK_SUMS_H
#include "analysis/layers/sequence.h"
#include "base/idmap.h"
#include "model/layer_sums.h"

/* Starts zeroed, but for the arena, which comes to own all that is added. */
struct block_sums {
    struct layer_sums is;
    struct idmap outside; /* by work */
    struct arena *arena;
};

/* Both join a block to one that it is much like, or else add a copy. A stack is a block of the same steps as those
 * before it, and adds layers or a round of them. */
void block_sums_add_stack(struct block_sums *sums, const struct layer_block *stack);
void block_sums_add(struct block_sums *sums, const struct layer_sums *more);

void block_sums_add_outside(struct block_sums *sums, const struct layer_op *op);
struct layer_sums block_sums_finish(struct block_sums *sums);
#endif
