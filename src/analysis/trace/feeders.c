#include "analysis/trace/feeders.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "model/hlo.h"

/* More than run at once on any host. It bounds the search where a reader never runs. */
enum { MOST_OPEN = 1024 };

static uint64_t key_of(const struct op *op, const char *name)
{
    return hash_mix(op->program_id, hash_text(name));
}

/* The name of the instruction whose result is its first operand, or NULL. */
static const char *read_by(const struct host *host, const struct op *op)
{
    const struct program *program = host_find_program(host, op->program_id);
    const struct hlo_program *hlo = program ? host_hlo(host, program) : NULL;
    const struct hlo_node *node = hlo ? hlo_find_name(hlo, op->name) : NULL;

    node = node ? hlo_operand(hlo, node->instruction, 0) : NULL;
    return node ? node->instruction->name : NULL;
}

void feeders_find(struct feeders *feeders, const struct host *host)
{
    const struct op *ops = host_ops(host);
    struct idmap wanted = {0};

    for (uint32_t i = 0; i < host->ops.count; i++) {
        const char *name = ops[i].collective && *ops[i].program ? read_by(host, &ops[i]) : NULL;

        if (name)
            idmap_put(&wanted, key_of(&ops[i], name), i);
    }
    for (uint32_t i = 0; wanted.count && i < host->ops.count; i++) {
        uint32_t reader = ops[i].role == ROLE_COMPUTE ? idmap_get(&wanted, key_of(&ops[i], ops[i].name)) : NONE;

        if (reader != NONE) {
            idmap_put(&feeders->by_reader, reader, i);
            idmap_put(&feeders->readers, i, reader);
        }
    }
    idmap_free(&wanted);
}

/* All devices share the threads. The run that is marked as ending first is taken for that of the reader's device. */
static void end_one(struct feeders *feeders, uint32_t op, int64_t at_ps, struct spans *compute)
{
    struct feeding *first = NULL;

    for (struct feeding *it = feeders->open.items; it && it < feeders->open.items + feeders->open.count; it++)
        if (it->op == op && (!first || it->span.until_ps < first->span.until_ps))
            first = it;
    if (!first)
        return;
    spans_add(compute, (struct range){first->span.from_ps, MIN(first->span.until_ps, at_ps)});
    *first = feeders->open.items[--feeders->open.count];
}

bool feeders_take(struct feeders *feeders, uint32_t op, struct range span, struct spans *compute)
{
    if (!feeders->readers.count)
        return false;
    if (idmap_get(&feeders->by_reader, op) != NONE)
        end_one(feeders, idmap_get(&feeders->by_reader, op), span.from_ps, compute);
    if (idmap_get(&feeders->readers, op) == NONE || feeders->open.count == MOST_OPEN)
        return false;
    vec_push(&feeders->open, (struct feeding){op, span});
    return true;
}

void feeders_finish(struct feeders *feeders, struct spans *compute)
{
    for (size_t i = 0; i < feeders->open.count; i++)
        spans_add(compute, feeders->open.items[i].span);
    free(feeders->open.items);
    idmap_free(&feeders->by_reader);
    idmap_free(&feeders->readers);
}
