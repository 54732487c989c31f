/* stacks.h - the stack of a block, from frames that come innermost first. */
#ifndef MEMORY_STACKS_H
#define MEMORY_STACKS_H
#include "base/builder.h"
#include "model/host.h"
#include "names/memory/buffers.h"

/* Its texts are the host's, or NULL. */
struct block_origin {
    const char *owner, *stack;
    enum buffer_role role;
};

/* Starts zeroed. */
struct stack_builder {
    struct builder text;
    struct role_claim claim;
    struct slice node; /* of autograd, which stands for the Python frames that the backward pass lacks */
    size_t shown;
};

/* The texts must last until the stack is finished. */
void stack_add_frame(struct stack_builder *stack, const char *file, int64_t line, const char *function);
struct block_origin stack_finish(struct stack_builder *stack, struct host *host);

/* A file's parts refer to each other, so a small one could make any amount. What it may make starts at this. */
int64_t expansion_budget(const struct source *source);

#endif
