/* stack.h - layers that follow one another, made from a chain: how far they reach, where each starts, and which
 * position each op has in its layer. */
#ifndef STACK_H
#define STACK_H
#include "analysis/layers/chains.h"

struct stack {
    uint32_t layers, length;
    uint32_t *starts;    /* of each layer, as an index into the sequence; then the end of the last */
    uint32_t *typical;   /* by position: an op that has it */
    uint32_t *positions; /* by op, from the first layer's start on; NONE for one that a typical layer lacks */
};

/* Some ops of a sequence, with `is` for each of them all. */
struct room {
    const struct sequence *sequence;
    const struct likeness *is;
    uint32_t first, end;
};

/* The stack stays in the room, which must hold the chain. False if the ops do not repeat after all. */
bool stack_fit(struct stack *stack, const struct chain *chain, struct room room, struct arena *arena);
#endif
