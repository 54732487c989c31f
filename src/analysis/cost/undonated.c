#include "analysis/cost/undonated.h"

#include "base/text.h"
#include "model/hlo.h"

/* An update in place is seldom more than a loop and a few slices away from the result. */
enum { LONGEST_CHAIN = 16, MOST_VISITS = 4096 };

struct search {
    const struct hlo_program *hlo;
    const Hlo__Instruction *copy;
    const char *shape;
    struct arena *arena;
    int visits;
};

static bool is_donated(const Hlo__Module *module, int64_t parameter)
{
    for (size_t i = 0; module->aliases && i < module->aliases->n_entries; i++)
        if (module->aliases->entries[i]->parameter_number == parameter)
            return true;
    return false;
}

/* Whether the copy's buffer becomes this result, through ops that keep its shape or hold it in a tuple. */
static bool comes_from_copy(struct search *in, const Hlo__Instruction *instruction, int depth, bool is_updated)
{
    if (instruction == in->copy)
        return is_updated;
    if (depth == LONGEST_CHAIN || in->visits++ >= MOST_VISITS ||
        (instruction->shape->element_type != TYPE_TUPLE &&
         !equals(shape_text(instruction->shape, in->arena), in->shape)))
        return false;
    is_updated |= !is_one_of(instruction->opcode, "tuple get-tuple-element bitcast");
    for (size_t i = 0; i < instruction->n_operand_ids; i++) {
        const struct hlo_node *operand = hlo_operand(in->hlo, instruction, i);

        if (operand && comes_from_copy(in, operand->instruction, depth + 1, is_updated))
            return true;
    }
    return false;
}

const char *undonated_argument(const struct host *host, const struct op *op)
{
    const struct program *program =
        op->role == ROLE_LAYOUT && *op->program ? host_find_program(host, op->program_id) : NULL;
    const struct hlo_program *hlo = program ? host_hlo(host, program) : NULL;
    const struct hlo_node *copy = hlo && hlo->module ? hlo_find_name(hlo, op->name) : NULL;
    const struct hlo_node *source =
        copy && equals(copy->instruction->opcode, "copy") ? hlo_operand(hlo, copy->instruction, 0) : NULL;

    if (!source || !equals(source->instruction->opcode, "parameter") ||
        is_donated(hlo->module, source->instruction->parameter_number))
        return NULL;

    const struct hlo_computation *entry = &hlo->computations[source->computation];
    struct arena scratch = {0};
    struct search search = {hlo, copy->instruction, shape_text(source->instruction->shape, &scratch), &scratch, 0};
    bool is_returned = entry->message->id == hlo->module->entry_computation_id && entry->root != NONE &&
                       equals(shape_text(copy->instruction->shape, &scratch), search.shape) &&
                       comes_from_copy(&search, hlo->nodes[entry->root].instruction, 0, false);

    arena_free(&scratch);
    if (!is_returned)
        return NULL;
    /* JAX gives a parameter its Python name. */
    return *source->instruction->metadata->op_name ? source->instruction->metadata->op_name : source->instruction->name;
}
