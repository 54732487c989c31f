#include "load/memory/stacks.h"

#include <inttypes.h>

#include "base/limits.h"

enum { MOST_FRAMES = 256, LONGEST_NAME = 400, FREE_BUDGET = 64 << 20 };

void stack_add_frame(struct stack_builder *stack, const char *file, int64_t line, const char *function)
{
    struct role_claim claim = role_of_frame(file, function);

    if (claim.strength > stack->claim.strength)
        stack->claim = claim;
    if (frame_is_native(file))
        stack->node = stack->node.length ? stack->node : autograd_node_of(function);
    else if (stack->shown < MOST_FRAMES && !frame_is_plumbing(file, function))
        builder_printf(&stack->text, "%s%.*s:%" PRId64 " %.*s", stack->shown++ ? "\n" : "", LONGEST_NAME, file,
                       MAX(line, 0), LONGEST_NAME, function);
}

struct block_origin stack_finish(struct stack_builder *stack, struct host *host)
{
    struct arena scratch = {0};
    struct block_origin origin = {.role = stack->claim.role};

    if (stack->node.length)
        builder_printf(&stack->text, "%s%.*s", stack->shown++ ? "\n" : "", (int)MIN(stack->node.length, LONGEST_NAME),
                       stack->node.start);
    if (origin.role == BUFFER_GRADIENT)
        builder_printf(&stack->text, "%s(backward pass)", stack->shown++ ? "\n" : "");

    const char *text = builder_finish(&stack->text, &scratch), *owner = stack_owner(text, &scratch);

    if (owner) {
        origin.stack = host_text(host, text);
        origin.owner = host_text(host, owner);
    }
    arena_free(&scratch);
    return origin;
}

int64_t expansion_budget(const struct source *source)
{
    return add_capped(FREE_BUDGET, multiply_capped((int64_t)source->size, (int64_t)limit_of(LIMIT_EXPANSION)));
}
