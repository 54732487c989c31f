/* A fusion reads its parameters and writes its outputs once; what lies between stays in registers, and is computed
 * as often as it is asked for. */
#include <stdlib.h>

#include "analysis/cost/hlo_cost.h"
#include "base/text.h"
#include "names/ops.h"

enum { LARGEST_INLINE_CONSTANT = 8 };

/* A chain of elementwise instructions is one loop, which the instruction at its end demands. */
struct demand {
    double weight;          /* of the demand that starts here */
    VEC(uint32_t) reaching; /* the demands that need this instruction */
    bool is_output;
};

struct fusion {
    const struct coster *coster;
    const struct hlo_computation *body;
    struct demand *demands; /* by place in the body */
};

static const Hlo__Instruction *instruction_at(const struct fusion *fusion, uint32_t place)
{
    return fusion->coster->hlo->nodes[fusion->body->first + place].instruction;
}

static struct node_cost *cost_at(const struct fusion *fusion, uint32_t place)
{
    return &fusion->coster->nodes[fusion->body->first + place];
}

/* NONE unless the operand comes earlier in the same body, as it must. */
static uint32_t operand_place(const struct fusion *fusion, uint32_t user, size_t which)
{
    const struct hlo_node *operand = hlo_operand(fusion->coster->hlo, instruction_at(fusion, user), which);
    uint32_t place = operand ? (uint32_t)(operand - fusion->coster->hlo->nodes) - fusion->body->first : NONE;

    return place < user ? place : NONE;
}

static void reach(struct demand *target, uint32_t demand)
{
    for (size_t i = 0; i < target->reaching.count; i++)
        if (target->reaching.items[i] == demand)
            return;
    vec_push(&target->reaching, demand);
}

static double inner_parameter_uses(const struct coster *coster, const Hlo__Instruction *fusion, size_t which)
{
    const struct hlo_computation *body = hlo_callee(coster->hlo, fusion, 0);

    for (uint32_t i = 0; body && i < body->count; i++) {
        const Hlo__Instruction *inner = coster->hlo->nodes[body->first + i].instruction;

        if (equals(inner->opcode, "parameter") && inner->parameter_number == (int64_t)which)
            return coster->nodes[body->first + i].uses;
    }
    return 1;
}

/* How much of an operand one run of its user reads. */
static double part_read(const struct fusion *fusion, uint32_t place, size_t which)
{
    const Hlo__Instruction *user = instruction_at(fusion, place);
    double results = elements_of(first_result(user));

    if (which == 0 && is_one_of(user->opcode, "slice dynamic-slice gather"))
        return results / fmax(elements_of(operand_shape(fusion->coster, user, 0)), 1);
    if (which == 0 && equals(user->opcode, "dynamic-update-slice"))
        return fusion->demands[place].is_output
                   ? 0
                   : 1 - elements_of(operand_shape(fusion->coster, user, 1)) / fmax(results, 1);
    if (which == 0 && equals(user->opcode, "scatter") && fusion->demands[place].is_output)
        return elements_of(operand_shape(fusion->coster, user, user->n_operand_ids - 1)) / fmax(results, 1);
    if (equals(user->opcode, "reduce") && which >= user->n_operand_ids / 2)
        return results;
    return equals(user->opcode, "fusion") ? inner_parameter_uses(fusion->coster, user, which) : 1;
}

static void pass_demands_on(struct fusion *fusion, uint32_t place)
{
    const Hlo__Instruction *user = instruction_at(fusion, place);
    const struct demand *own = &fusion->demands[place];
    bool same_loop = hlo_is_elementwise(user->opcode) || is_one_of(user->opcode, "tuple get-tuple-element");
    double uses = 0;

    for (size_t i = 0; i < own->reaching.count; i++)
        uses += fusion->demands[own->reaching.items[i]].weight;
    /* No compiler repeats a matmul for each of its users. */
    uses = cost_at(fusion, place)->matmul_flops > 0 ? fmin(uses, 1) : uses;
    cost_at(fusion, place)->uses = uses;
    for (size_t which = 0; which < user->n_operand_ids; which++) {
        uint32_t at = operand_place(fusion, place, which);

        if (at == NONE)
            continue;
        struct demand *operand = &fusion->demands[at];
        operand->is_output |= own->is_output && is_one_of(user->opcode, "tuple bitcast");
        for (size_t i = 0; same_loop && i < own->reaching.count; i++)
            reach(operand, own->reaching.items[i]);
        if (!same_loop) {
            double elements = fmax(elements_of(instruction_at(fusion, at)->shape), 1);

            operand->weight += ceil(uses * part_read(fusion, place, which) * elements * (1 - 1e-12)) / elements;
            reach(operand, at);
        }
    }
}

static void add_instruction(const struct fusion *fusion, uint32_t place, struct node_cost *sum)
{
    const Hlo__Instruction *instruction = instruction_at(fusion, place);
    struct node_cost inner = *cost_at(fusion, place);

    inner.read = inner.written = 0;
    node_cost_add(sum, &inner, inner.uses);
    if (equals(instruction->opcode, "parameter") ||
        (equals(instruction->opcode, "constant") && elements_of(instruction->shape) > LARGEST_INLINE_CONSTANT))
        sum->read += round(array_bytes(instruction->shape) * fmin(inner.uses, 1));
    /* An update in place writes only the update. */
    if (fusion->demands[place].is_output && is_one_of(instruction->opcode, "dynamic-update-slice scatter"))
        sum->written -= array_bytes(instruction->shape) - cost_at(fusion, place)->written;
}

struct node_cost cost_fusion(const struct coster *coster, const Hlo__Instruction *instruction)
{
    struct fusion fusion = {coster, hlo_callee(coster->hlo, instruction, 0), NULL};
    struct node_cost sum = {.written = array_bytes(instruction->shape), .precision = PRECISION_FP32};
    const struct node_cost *whole = NULL;

    if (!fusion.body || fusion.body >= &coster->hlo->computations[coster->current] || fusion.body->root == NONE)
        return UNKNOWN_COST;
    uint32_t root = fusion.body->root - fusion.body->first;
    fusion.demands = xcalloc(fusion.body->count, sizeof *fusion.demands);
    fusion.demands[root] = (struct demand){.weight = 1, .is_output = true};
    reach(&fusion.demands[root], root);
    for (uint32_t place = fusion.body->count; place-- > 0;) {
        pass_demands_on(&fusion, place);
        add_instruction(&fusion, place, &sum);
        free(fusion.demands[place].reaching.items);
        /* A custom fusion around one of these only works out its addresses. */
        if (equals(instruction->fusion_kind, "kCustom") &&
            is_one_of(instruction_at(&fusion, place)->opcode, "gather scatter custom-call"))
            whole = cost_at(&fusion, place);
    }
    free(fusion.demands);
    sum.flops = round(sum.flops);
    return whole ? *whole : sum;
}
