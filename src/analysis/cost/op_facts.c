#include "analysis/cost/op_facts.h"

#include "analysis/cost/hlo_collectives.h"
#include "analysis/cost/hlo_cost.h"
#include "analysis/cost/hlo_text.h"
#include "base/text.h"
#include "names/ops.h"
#include "names/sources.h"

struct op op_from_instruction(const struct hlo_program *hlo, const Hlo__Instruction *instruction, struct arena *arena)
{
    const Hlo__Metadata *metadata = instruction->metadata;
    struct op op = op_blank(instruction->name);

    op.category = hlo_category(instruction);
    if (*metadata->op_name || *metadata->op_type)
        op.provenance = arena_printf(arena, "%s:%s", metadata->op_name, metadata->op_type);
    op.source = hlo_source(hlo, instruction, arena);
    if (frame_is_library(slice_of(op.source)))
        op.source = user_source(op.source, hlo_stack(hlo, instruction, arena), arena);
    op.shape = shape_text(instruction->shape, arena);
    op.duplicate_of = metadata->deduplicated_name;
    return op;
}

bool op_counts_its_text(const struct op *op)
{
    return equals(op->category, "custom-call") && !strstr(op->expression, "cost_estimate");
}

/* A kernel is named after its fusion, with an underscore for the dot; ROCm adds ".kd". */
static const struct hlo_node *find_by_kernel_name(const struct hlo_program *hlo, const char *kernel)
{
    char name[256];

    snprintf(name, sizeof name, "%.*s", (int)(strlen(kernel) - (ends_with(kernel, ".kd") ? 3 : 0)), kernel);
    const struct hlo_node *node = hlo_find_name(hlo, name);
    for (char *mark; !node && (mark = strrchr(name, '_')) && !mark[1 + strspn(mark + 1, "0123456789.")];) {
        *mark = '.';
        node = hlo_find_name(hlo, name);
    }
    return node;
}

/* The instruction that an op ran, or NULL. Sets *hlo if its program is in the profile. */
static const struct hlo_node *op_instruction(const struct host *host, const struct op *op,
                                             const struct hlo_program **hlo)
{
    const struct program *program = *op->program ? host_find_program(host, op->program_id) : NULL;

    if (!program)
        return NULL;
    *hlo = host_hlo(host, program);
    const struct hlo_node *node = hlo_find_name(*hlo, op->name);
    return node ? node : find_by_kernel_name(*hlo, op->name);
}

static void complete_op(const struct host *host, struct op *op, struct arena *arena)
{
    const struct hlo_program *hlo = NULL;
    const struct hlo_node *node = op_instruction(host, op, &hlo);

    if (!node)
        return;
    struct op named = *op;
    *op = op_from_instruction(hlo, node->instruction, arena);
    op->program = named.program;
    op->program_id = named.program_id;
    op->provenance_is_loose = !*op->provenance;
    op->provenance = *op->provenance ? op->provenance : named.provenance;
    op->stack = hlo_stack(hlo, node->instruction, arena);
    op->expression = hlo_text(hlo, node->instruction, arena);
    op->cost = cost_of_node(&program_costs(host, host_find_program(host, op->program_id))[node - hlo->nodes]);
    op_classify(op, arena);
    op->op_class = op->op_class ? op->op_class : named.op_class;
}

/* A TPU's event has the text of the wrapper alone, which does not say what it runs, or among whom. */
static bool may_wrap_collective(const struct op *op)
{
    if (op->collective)
        return op->collective->groups.count == UNKNOWN && *op->program;
    return op->role == ROLE_ASYNC_CALL && (strstr(op->name, "call-") || strstr(op->expression, "sparsecore"));
}

static void unwrap_op(const struct host *host, struct op *op, struct arena *arena)
{
    const struct hlo_program *hlo = NULL;
    const struct hlo_node *node = op_instruction(host, op, &hlo);
    struct builder text = {0};
    const Hlo__Instruction *wrapped = node ? hlo_wrapped_collective(hlo, node->instruction) : NULL;

    if (!wrapped)
        return;
    if (starts_with(node->instruction->opcode, "async-")) {
        op->expression = hlo_text(hlo, node->instruction, arena);
    } else {
        builder_add(&text, op->expression);
        hlo_write_groups(&text, wrapped);
        op->expression = builder_finish(&text, arena);
    }
    op_classify(op, arena);
}

static const void *complete_ops(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    bool any_lacks = !host->ops.count;

    for (size_t i = 0; i < host->ops.count; i++)
        any_lacks |=
            host->ops.items[i].named_only || (host->programs.count && may_wrap_collective(&host->ops.items[i]));
    if (!any_lacks)
        return host->ops.items;

    struct op *ops = arena_new(arena, struct op, host->ops.count);

    for (size_t i = 0; i < host->ops.count; i++) {
        ops[i] = host->ops.items[i];
        if (ops[i].named_only)
            complete_op(host, &ops[i], arena);
        else if (may_wrap_collective(&ops[i]))
            unwrap_op(host, &ops[i], arena);
    }
    return ops;
}

const struct op *host_ops(const struct host *host)
{
    return memo_get(host->results, complete_ops, host, 0);
}

const struct op *host_ops_peek(const struct host *host)
{
    return memo_peek(host->results, complete_ops, 0);
}

const struct op *op_fused(const struct host *host, const struct op *op, size_t *count, struct arena *arena)
{
    const struct hlo_program *hlo = NULL;
    const struct hlo_node *node =
        !op->child_count && strstr(op->category, "fusion") ? op_instruction(host, op, &hlo) : NULL;
    const struct hlo_computation *fused = node ? hlo_callee(hlo, node->instruction, 0) : NULL;

    *count = op->child_count;
    if (!fused)
        return op->children;
    const struct node_cost *costs = program_costs(host, host_find_program(host, op->program_id));
    struct op *children = arena_new(arena, struct op, fused->count);
    for (uint32_t i = fused->first; i < fused->first + fused->count; i++) {
        if (is_one_of(hlo->nodes[i].instruction->opcode, "parameter tuple"))
            continue;
        struct op *child = &children[(*count)++];
        *child = op_from_instruction(hlo, hlo->nodes[i].instruction, arena);
        child->program = op->program;
        child->program_id = op->program_id;
        child->expression = hlo_text(hlo, hlo->nodes[i].instruction, arena);
        child->cost = cost_of_node(&(struct node_cost){.flops = costs[i].flops * costs[i].uses});
    }
    return children;
}
