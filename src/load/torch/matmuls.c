/* Matmuls: plain, scaled, packed and grouped, and the experts of vLLM. */
#include "load/torch/rules.h"

/* With no type named, a product of int8 is int32. */
static void finish(struct torch_call *call, const struct torch_rule *rule, struct tensor result, double depth)
{
    struct tensor left = tensor_at(call->arguments, rule->first), right = tensor_at(call->arguments, rule->first + 1U);
    struct torch_type type =
        left.type.kind == KIND_INTEGER && left.type.bits == 8 ? torch_type_named("int") : left.type;

    set_result(call, result, rule->type ? type_at(call->arguments, rule->type, type) : type);
    call->flops = 2 * tensor_elements(result) * depth;
    call->read = input_bytes(call, rule->inputs);
    call->precision = precision_of_matmul(left.type, right.type);
}

/* Two values of fp4 share an element, along K. */
static double depth_of(struct tensor left)
{
    return left.sizes[left.rank - 1] * (left.type.bits == 4 ? 2 : 1);
}

/* A matrix on the right serves every row on the left; a vector there is one column. */
static void cost_matmul(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor left = tensor_at(call->arguments, rule->first), right = tensor_at(call->arguments, rule->first + 1U);
    struct tensor result = left;

    if (left.rank < 2 || !right.rank || (right.rank > 2 && right.rank != left.rank))
        return;

    size_t last = right.rank - 1, before = right.rank > 1 ? last - 1 : 0;
    double columns = right.rank > 1 ? right.sizes[rule->matmul.is_transposed ? before : last] : 1;
    double batch = right.rank > 2 ? tensor_elements(right) / right.sizes[last] / right.sizes[before] : 1;

    if (left.sizes[left.rank - 1] != right.sizes[rule->matmul.is_transposed ? last : before])
        return;
    result.sizes[left.rank - 1] = columns;
    result.rank -= right.rank == 1;
    finish(call, rule, result, depth_of(left));
    call->matmul = matmul_sizes_of(batch, tensor_elements(result) / batch / columns, columns, depth_of(left));
}

/* The result is its first argument, and so is among the inputs. */
static void cost_matmul_into(struct torch_call *call, const struct torch_rule *rule)
{
    cost_matmul(call, rule);
    set_result(call, call->result, tensor_at(call->arguments, 0).type);
    call->read -= call->written;
}

/* Offsets cut each operand of two axes into the groups, so all its parts together cost one matmul. They may end early,
 * which does not show. */
static void cost_grouped(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor left = tensor_at(call->arguments, 0), right = tensor_at(call->arguments, 1);

    if (left.rank == 3 && right.rank == 3) {
        cost_matmul(call, rule);
        return;
    }
    if (left.rank < 2 || left.rank > 3 || right.rank < 2 || right.rank > 3)
        return;

    double rows = left.sizes[left.rank - 2], columns = right.sizes[right.rank - 1];

    finish(call, rule, (struct tensor){.sizes = {rows, columns}, .rank = 2}, depth_of(left));
    call->matmul = matmul_sizes_of(1, rows, columns, depth_of(left));
    /* A group with no row is not read. */
    if (right.rank == 3 && rows < right.sizes[0])
        call->read -= tensor_bytes(right) * (1 - rows / right.sizes[0]);
    /* Cut along K, as for the weights' gradient, each group has a result of its own. The offsets are the last input. */
    if (left.rank == 2 && right.rank == 2)
        set_result(call,
                   (struct tensor){.sizes = {tensor_at(call->arguments, rule->inputs - 1U).sizes[0], rows, columns},
                                   .rank = 3},
                   call->result.type);
}

/* Tokens [T,H], the gate and up weights [E,2I,H], the down weights [E,H,I], and each token's experts [T,k]. */
static void cost_experts(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor tokens = tensor_at(call->arguments, 0), up = tensor_at(call->arguments, 1),
                  down = tensor_at(call->arguments, 2), chosen = tensor_at(call->arguments, 4);

    /* Packed weights have other sizes. */
    if (tokens.rank != 2 || up.rank != 3 || down.rank != 3 || chosen.rank != 2 || up.sizes[2] != tokens.sizes[1])
        return;
    /* With a map of the experts, other ranks have some of them, and do that work. */
    for (size_t i = rule->inputs; i < call->arguments->count; i++)
        if (tensor_at(call->arguments, i).rank == 1 && tensor_at(call->arguments, i).type.kind == KIND_INTEGER)
            return;
    set_result(call, tokens, tokens.type);
    call->flops = 2 * tensor_elements(chosen) * (tensor_elements(up) + tensor_elements(down)) / up.sizes[0];
    call->read =
        tensor_bytes(tokens) + (tensor_bytes(up) + tensor_bytes(down)) * fmin(tensor_elements(chosen) / up.sizes[0], 1);
    /* It quantizes the tokens for fp8 weights, and widens integer ones. */
    call->precision = precision_of_matmul(up.type.kind == KIND_REAL ? up.type : tokens.type, up.type);
}

/* clang-format off */
const struct torch_rule matmul_rules[] = {
    {"mm bmm",                            cost_matmul,  true,  .inputs = 2, .type = 2},
    {"_int_mm",                           cost_matmul,  true,  .inputs = 2},
    {"addmm _addmm_activation baddbmm",   cost_matmul,  true,  .inputs = 3, .first = 1},
    {"addmv",                             cost_matmul,  false, .inputs = 3, .first = 1},
    {"_scaled_mm",                        cost_matmul,  true,  .inputs = 6, .type = 6},
    {"_scaled_mm_v2",                     cost_matmul,  true,  .inputs = 2, .type = 9},
    {"_weight_int8pack_mm",               cost_matmul,  true,  .inputs = 3, .matmul.is_transposed = true},
    {"_grouped_mm",                       cost_grouped, true,  .inputs = 3, .type = 4},
    {"_scaled_grouped_mm",                cost_grouped, true,  .inputs = 5, .type = 7},

    {"*::rocm_unquantized_gemm",          cost_matmul,  true,  .inputs = 3, .matmul.is_transposed = true},
    {"*::gemm_a16w16",                    cost_matmul,  true,  .inputs = 3, .type = 3, .matmul.is_transposed = true},
    {"*::fp8_scaled_mm *::int8_scaled_mm *::fp8_blockwise_scaled_mm", cost_matmul, true, .inputs = 4, .type = 4},
    {"*::cutlass_scaled_mm *::cutlass_scaled_mm_azp",   cost_matmul_into, true, .inputs = 5, .first = 1},
    {"*::inplace_fused_experts *::outplace_fused_experts", cost_experts, true, .inputs = 5},
    {0},
};
/* clang-format on */
