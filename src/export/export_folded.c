/* Stacks as FlameGraph's stackcollapse scripts write them: "root;child;leaf 123" on each line. A diff has two
 * numbers, before and after, as from difffolded.pl. */
#include <inttypes.h>
#include <stdlib.h>

#include "export/stacks.h"

/* flamegraph.pl takes a line that ends in two numbers for a diff, so a name must not end in a space and one. */
static const char *space_before_number(const char *name)
{
    const char *space = strrchr(name, ' ');

    return space && !space[1 + strspn(space + 1, "0123456789.")] ? space : NULL;
}

/* The format has no escapes. */
static void write_frame(FILE *out, const char *name)
{
    const char *space = space_before_number(name);

    fputs(*name ? "" : "(unnamed)", out);
    while (*name) {
        const char *start = name;
        int32_t code = text_decode(&name);

        if (code == ';')
            putc_unlocked(',', out);
        else if (start == space || text_is_control(code))
            putc_unlocked('_', out);
        else
            while (start < name)
                putc_unlocked(*start++, out);
    }
}

void export_folded(const struct stacks *stacks, FILE *out)
{
    const char **frames = xcalloc(stacks->levels, sizeof *frames);

    for (const struct stack_node *node = stacks->nodes; node < stacks->nodes + stacks->count; node++) {
        frames[node->depth] = node->name;
        if (!node->own && !node->own_before)
            continue;
        for (size_t depth = 0; depth <= node->depth; depth++) {
            fputs(depth ? ";" : "", out);
            write_frame(out, frames[depth]);
        }
        if (stacks->is_diff)
            fprintf(out, " %" PRId64, node->own_before);
        fprintf(out, " %" PRId64 "\n", node->own);
    }
    free(frames);
}
