/* Operators that are bound by memory: elementwise ones, copies, reductions, norms and lookups. Their bytes are the
 * least that they can move. Their FLOPs hardly matter, and are rough. */
#include <stdlib.h>

#include "base/text.h"
#include "load/torch/rules.h"

static struct tensor broadcast(struct tensor a, struct tensor b)
{
    struct tensor longer = a.rank >= b.rank ? a : b, shorter = a.rank >= b.rank ? b : a;

    for (size_t i = 0; i < shorter.rank; i++) {
        double *size = &longer.sizes[longer.rank - shorter.rank + i];

        *size = *size == 1 ? shorter.sizes[i] : *size;
    }
    longer.type = type_promoted(a.type, b.type);
    return longer;
}

/* Scalars, and tensors with no axes, do not widen the result. */
static void cost_elementwise(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor result = tensor_at(call->arguments, 0);

    for (size_t i = 1; i < rule->inputs; i++) {
        struct tensor operand = tensor_at(call->arguments, i);

        if (operand.rank)
            result = result.rank ? broadcast(result, operand) : operand;
    }
    if (call->is_in_place)
        result.type = tensor_at(call->arguments, 0).type;
    else if (rule->memory.compares)
        result.type = torch_type_named("bool");
    set_result(call, result, result.type);
    call->flops = tensor_elements(result);
    call->read = input_bytes(call, rule->inputs);
}

/* It reads the arguments after the first, and never the first. */
static void cost_overwrite(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor target = tensor_at(call->arguments, 0);

    set_result(call, target, target.type);
    call->flops = 0;
    call->read = input_bytes(call, rule->inputs) - tensor_bytes(target);
}

/* A negative axis counts from the end. MOST_RANK if it is none of the tensor's. */
static size_t axis_of(struct tensor tensor, double axis)
{
    axis += axis < 0 ? (double)tensor.rank : 0;
    return axis >= 0 && axis < (double)tensor.rank ? (size_t)axis : MOST_RANK;
}

/* The types of a list are not recorded, but the kernel's first parameter has the type, or one of its size. */
static struct torch_type type_of_cat(const char *kernel)
{
    static const char *const stand_ins[] = {[1] = "Byte", [2] = "short", [4] = "int", [8] = "long"};
    const char *parameter = strstr(kernel, "CatArrayBatchedCopy") ? strchr(kernel, '<') : NULL;
    const char *opaque = parameter ? strstr(parameter, "OpaqueType<") : NULL;
    size_t size = opaque ? strtoul(opaque + strlen("OpaqueType<"), NULL, 10) : 0;

    return torch_type_named(!opaque ? parameter : size < COUNT(stand_ins) ? stand_ins[size] : NULL);
}

/* The result's true type is not known, so it gets no shape. */
static void cost_cat(struct torch_call *call, const struct torch_rule *rule)
{
    struct torch_type type = type_of_cat(call->kernel);

    for (size_t i = 0; i < tensors_in_list(call->arguments, 0); i++) {
        struct tensor part = tensor_in_list(call->arguments, 0, i);

        part.type = type;
        call->flops = 0;
        call->read += tensor_bytes(part);
        call->written += tensor_bytes(tensor_like(part, type));
    }
}

/* The overloads that keep some axes have more than two arguments. With no values recorded, only the input counts. */
static void cost_reduction(struct torch_call *call, const struct torch_rule *rule)
{
    const struct torch_arguments *in = call->arguments;
    struct tensor input = tensor_at(in, 0), result = {0};
    bool is_reduced[MOST_RANK + 1] = {0}, keeps_axes = equals(text_at(in, rule->memory.axes + 1U), "True");
    bool reduces_all = in->count <= 2 || isnan(number_in_list(in, rule->memory.axes, 0));

    for (size_t i = 0; i < input.rank; i++)
        is_reduced[reduces_all ? i : axis_of(input, number_in_list(in, rule->memory.axes, i))] = true;
    for (size_t i = 0; i < input.rank; i++)
        if (!is_reduced[i] || keeps_axes)
            result.sizes[result.rank++] = is_reduced[i] ? 1 : input.sizes[i];
    if (in->values)
        set_result(call, result, rule->type ? type_at(in, rule->type, input.type) : input.type);
    call->flops = tensor_elements(input);
    call->read = tensor_bytes(input);
}

static void cost_search(struct torch_call *call, const struct torch_rule *rule)
{
    cost_reduction(call, rule);
    if (call->result.type.name)
        set_result(call, call->result, torch_type_named(rule->memory.compares ? "bool" : "long"));
}

/* Libraries differ in which of a norm's results they list among its arguments, so it is told how many there are. */
static void cost_norm(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor input = tensor_at(call->arguments, 0);
    double unlisted = rule->memory.passes, bytes = 0;

    if (!input.rank)
        return;
    for (size_t i = 0; i < MIN(call->arguments->count, rule->inputs); i++) {
        struct tensor tensor = tensor_at(call->arguments, i);
        bool is_pass = tensor.rank == input.rank && tensor_elements(tensor) == tensor_elements(input);

        bytes += !is_pass || unlisted > 0 ? tensor_bytes(tensor) : 0;
        unlisted -= is_pass && unlisted > 0;
    }
    set_result(call, input, input.type);
    call->flops = rule->memory.flops * tensor_elements(input);
    call->read = bytes + (unlisted - 1) * call->written;
}

static void cost_softmax(struct torch_call *call, const struct torch_rule *rule)
{
    cost_norm(call, rule);
    if (equals(text_at(call->arguments, 2), "True"))
        set_result(call, call->result, torch_type_named("float"));
}

/* It also writes a mask, of a byte for each element. */
static void cost_dropout(struct torch_call *call, const struct torch_rule *rule)
{
    cost_elementwise(call, rule);
    call->written += tensor_elements(call->result);
}

/* The result is its first argument, and a gate's input is twice as wide. */
static void cost_into_first(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor result = tensor_at(call->arguments, 0), input = tensor_at(call->arguments, 1);

    if (!result.rank || !input.rank)
        return;
    set_result(call, result, result.type);
    call->flops = tensor_elements(input);
    call->read = tensor_bytes(input);
}

/* Only the rows that are taken count, and not the table. */
static void take_rows(struct torch_call *call, struct tensor rows, struct torch_type type, struct tensor indices)
{
    set_result(call, rows, type);
    call->flops = 0;
    call->read = call->written + tensor_bytes(indices);
}

static void cost_index_select(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor table = tensor_at(call->arguments, 0), indices = tensor_at(call->arguments, 2);
    size_t axis = axis_of(table, number_at(call->arguments, 1));

    if (axis == MOST_RANK)
        return;
    table.sizes[axis] = tensor_elements(indices);
    take_rows(call, table, table.type, indices);
}

static void cost_gather(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor indices = tensor_at(call->arguments, 2);

    take_rows(call, indices, tensor_at(call->arguments, 0).type, indices);
}

static void cost_embedding(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor table = tensor_at(call->arguments, 0), indices = tensor_at(call->arguments, 1), rows = indices;

    if (table.rank != 2 || rows.rank == MOST_RANK)
        return;
    rows.sizes[rows.rank++] = table.sizes[1];
    take_rows(call, rows, table.type, indices);
}

/* Keys and values go to a cache, or queries and keys are rotated in place. The cache or the table does not count. */
static void cost_pair(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor first = tensor_at(call->arguments, rule->first),
                  second = tensor_at(call->arguments, rule->first + 1U);

    if (!first.rank)
        return;
    call->flops = rule->memory.flops * (tensor_elements(first) + tensor_elements(second));
    call->read = call->written = tensor_bytes(first) + tensor_bytes(second);
}

/* A name also stands for its form in place, which ends in an underscore. */
/* clang-format off */
const struct torch_rule memory_rules[] = {
    {"abs neg sign sgn reciprocal sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan tanh erf erfc erfinv floor "
     "ceil round trunc sigmoid relu leaky_relu gelu silu mish elu softplus hardtanh hardswish hardsigmoid threshold "
     "bitwise_not nan_to_num", cost_elementwise, .inputs = 1},
    {"add sub rsub mul div pow remainder fmod floor_divide maximum minimum atan2 bitwise_and bitwise_or bitwise_xor "
     "clamp_min clamp_max masked_fill threshold_backward gelu_backward silu_backward sigmoid_backward tanh_backward "
     "leaky_relu_backward hardtanh_backward hardswish_backward hardsigmoid_backward native_dropout_backward",
     cost_elementwise, .inputs = 2},
    {"where addcmul addcdiv lerp clamp",                   cost_elementwise, .inputs = 3},
    {"logical_not",                                        cost_elementwise, .inputs = 1, .memory.compares = true},
    {"eq ne lt le gt ge logical_and logical_or",           cost_elementwise, .inputs = 2, .memory.compares = true},
    {"native_dropout",                                     cost_dropout,     .inputs = 1},
    {"copy",                                               cost_overwrite,   .inputs = 2},
    {"fill zero uniform normal",                           cost_overwrite,   .inputs = 1},
    {"cat",                                                cost_cat,          .first = 0},

    {"sum mean prod",                                      cost_reduction, .type = 3, .memory.axes = 1},
    {"amax amin",                                          cost_reduction, .memory.axes = 1},
    {"linalg_vector_norm",                                 cost_reduction, .type = 4, .memory.axes = 2},
    {"argmax argmin",                                      cost_search,    .memory.axes = 1},
    {"all any",                                            cost_search,    .memory = {.axes = 1, .compares = true}},

    {"_softmax _log_softmax",                              cost_softmax, .inputs = 1, .memory = {.flops = 5, .passes = 2}},
    {"_softmax_backward_data _log_softmax_backward_data",  cost_norm,    .inputs = 2, .memory = {.flops = 4, .passes = 3}},
    {"native_layer_norm native_group_norm native_batch_norm cudnn_batch_norm miopen_batch_norm",
                                                           cost_norm,    .inputs = 5, .memory = {.flops = 7, .passes = 2}},
    {"native_layer_norm_backward native_group_norm_backward native_batch_norm_backward cudnn_batch_norm_backward "
     "miopen_batch_norm_backward _fused_rms_norm_backward", cost_norm,   .inputs = 7, .memory = {.flops = 10, .passes = 3}},
    {"_fused_rms_norm *::rms_norm *::rmsnorm *::gemma_rmsnorm *::rmsnorm2d_fwd *::rms_norm_static_fp8_quant",
                                                           cost_norm,    .inputs = 3, .memory = {.flops = 4, .passes = 2}},
    {"*::fused_add_rms_norm *::fused_add_rmsnorm *::gemma_fused_add_rmsnorm *::add_rmsnorm *::rmsnorm2d_fwd_with_add "
     "*::rmsnorm2d_fwd_with_add_ck",                       cost_norm,    .inputs = 5, .memory = {.flops = 5, .passes = 4}},
    {"*::silu_and_mul *::mul_and_silu *::gelu_and_mul *::gelu_tanh_and_mul *::fatrelu_and_mul *::swigluoai_and_mul "
     "*::gelu_new *::gelu_fast *::gelu_quick *::static_scaled_fp8_quant *::dynamic_per_token_scaled_fp8_quant",
                                                           cost_into_first,   .first = 0},

    {"index_select",                                       cost_index_select, .first = 0},
    {"gather",                                             cost_gather,       .first = 0},
    {"embedding",                                          cost_embedding,    .first = 0},
    {"*::reshape_and_cache *::reshape_and_cache_flash *::store_cache", cost_pair, .first = 0},
    {"*::rotary_embedding",                                cost_pair, .first = 1, .memory.flops = 3},
    {0},
};
/* clang-format on */
