/* stacks.h - which of the things that repeat in a step are the layers of a model. O(n log n) in its ops. */
#ifndef STACKS_H
#define STACKS_H
#include "analysis/layers/stack.h"

struct stacks {
    struct stack *items; /* in order; they do not overlap */
    size_t count, capacity;
};

struct stacks stacks_find(const struct sequence *sequence, struct arena *arena);

bool stack_is_backward(const struct stack *stack, const struct sequence *sequence);
/* The model's own name for a layer, or "". */
const char *stack_layer_name(const struct stack *stack, uint32_t layer, const struct sequence *sequence);
#endif
