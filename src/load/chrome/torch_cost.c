#include "load/chrome/torch_cost.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/builder.h"
#include "base/text.h"
#include "load/common/json_message.h"
#include "model/tiling.h"

enum { MOST_RANK = 8 };

struct tensor {
    double sizes[MOST_RANK];
    size_t rank;
};

struct call {
    const json_t *dimensions, *values;
    struct tensor result;
    double flops, elements; /* that it reads and writes */
};

enum rule_kind { MATMUL, CONVOLUTION, CONVOLUTION_BACKWARD, ATTENTION, ATTENTION_BACKWARD };

/* clang-format off */
static const struct rule {
    const char *name;
    enum rule_kind kind;
    size_t first;        /* the argument that its tensors start at */
    size_t causal;       /* the argument that says so */
    bool heads_come_first;
} rules[] = {
    {"mm", MATMUL, 0, 0, false},     {"addmm", MATMUL, 1, 0, false},      {"_addmm_activation", MATMUL, 1, 0, false},
    {"bmm", MATMUL, 0, 0, false},    {"baddbmm", MATMUL, 1, 0, false},    {"_scaled_mm", MATMUL, 0, 0, false},
    {"_int_mm", MATMUL, 0, 0, false},
    {"convolution",                                          CONVOLUTION,          0, 0,  false},
    {"convolution_backward",                                 CONVOLUTION_BACKWARD, 1, 0,  false},
    {"_flash_attention_forward",                             ATTENTION,            0, 8,  false},
    {"_flash_attention_backward",                            ATTENTION_BACKWARD,   1, 11, false},
    {"_scaled_dot_product_flash_attention",                  ATTENTION,            0, 4,  true},
    {"_scaled_dot_product_flash_attention_backward",         ATTENTION_BACKWARD,   1, 11, true},
    {"_scaled_dot_product_flash_attention_for_cpu",          ATTENTION,            0, 4,  true},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", ATTENTION_BACKWARD,   1, 7,  true},
    {"_scaled_dot_product_efficient_attention",              ATTENTION,            0, 6,  true},
    {"_scaled_dot_product_efficient_attention_backward",     ATTENTION_BACKWARD,   1, 11, true},
    {"_scaled_dot_product_cudnn_attention",                  ATTENTION,            0, 6,  true},
    {"_scaled_dot_product_cudnn_attention_backward",         ATTENTION_BACKWARD,   1, 14, true},
};
/* clang-format on */

static const struct rule *rule_for(struct slice name)
{
    const size_t skipped = strlen("aten::");

    if (name.length <= skipped || memcmp(name.start, "aten::", skipped) != 0 || !strchr("mab_c", name.start[skipped]))
        return NULL;
    for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
        if (*rule->name == name.start[skipped] &&
            strncmp(rule->name, name.start + skipped, name.length - skipped) == 0 &&
            strlen(rule->name) == name.length - skipped)
            return rule;
    return NULL;
}

bool torch_has_cost(struct slice name)
{
    return rule_for(name);
}

static struct tensor tensor_of(const json_t *sizes)
{
    struct tensor tensor = {.rank = MIN(json_array_size(sizes), MOST_RANK)};

    for (size_t i = 0; i < tensor.rank; i++)
        tensor.sizes[i] = json_amount(json_array_get(sizes, i));
    return tensor;
}

static struct tensor argument(const struct call *call, size_t index)
{
    return tensor_of(json_array_get(call->dimensions, index));
}

static double elements_of(struct tensor tensor)
{
    double elements = tensor.rank ? 1 : NAN;

    for (size_t i = 0; i < tensor.rank; i++)
        elements *= tensor.sizes[i];
    return elements;
}

static const char *value_of(const struct call *call, size_t index)
{
    const char *value = json_string_value(json_array_get(call->values, index));

    return value ? value : "";
}

/* From text such as "[2, 2]"; a shorter list repeats its last. */
static double value_on_axis(const struct call *call, size_t index, size_t axis)
{
    const char *at = value_of(call, index);
    double value = NAN;

    for (char *end; *(at += strcspn(at, "0123456789")) && axis != SIZE_MAX; at = end, axis--)
        value = strtod(at, &end);
    return value;
}

static void cost_matmul(struct call *call, size_t first)
{
    struct tensor left = argument(call, first), right = argument(call, first + 1);

    if (left.rank < 2 || right.rank != left.rank)
        return;
    call->result = left;
    call->result.sizes[left.rank - 1] = right.sizes[left.rank - 1];
    call->flops = 2 * elements_of(call->result) * left.sizes[left.rank - 1];
    call->elements = elements_of(left) + elements_of(right) + elements_of(call->result) +
                     (first ? fmax(elements_of(argument(call, 0)), 0) : 0);
}

/* Input, weight, bias, stride, padding, dilation, transposed, output padding, groups. */
static void cost_convolution(struct call *call)
{
    struct tensor input = argument(call, 0), weight = argument(call, 1);
    bool transposed = equals(value_of(call, 6), "True");

    if (input.rank < 3 || weight.rank != input.rank)
        return;
    call->result = input;
    call->result.sizes[1] = transposed ? weight.sizes[1] * value_on_axis(call, 8, 0) : weight.sizes[0];
    for (size_t axis = 0; axis + 2 < input.rank; axis++) {
        double stride = value_on_axis(call, 3, axis), padding = 2 * value_on_axis(call, 4, axis);
        double reach = value_on_axis(call, 5, axis) * (weight.sizes[axis + 2] - 1) + 1, size = input.sizes[axis + 2];

        call->result.sizes[axis + 2] = transposed ? (size - 1) * stride - padding + reach + value_on_axis(call, 7, axis)
                                                  : floor((size + padding - reach) / stride) + 1;
    }
    call->flops = 2 * elements_of(transposed ? input : call->result) * elements_of(weight) / weight.sizes[0];
    call->elements = elements_of(input) + elements_of(weight) + elements_of(call->result);
}

/* The gradients of the input and of the weight each cost what the forward pass did, if the mask asks for them. */
static void cost_convolution_backward(struct call *call)
{
    struct tensor gradient = argument(call, 0), input = argument(call, 1), weight = argument(call, 2);
    const char *mask = value_of(call, 10), *second = strchr(mask, ',');
    bool of_input = starts_with(mask, "[True"), of_weight = second && starts_with(second, ", True");

    if (!second || weight.rank < 3)
        return;
    call->result = of_input ? input : weight;
    call->flops = 2.0 * (of_input + of_weight) * elements_of(equals(value_of(call, 7), "True") ? input : gradient) *
                  elements_of(weight) / weight.sizes[0];
    call->elements = elements_of(gradient) + (elements_of(input) + elements_of(weight)) * (of_input + of_weight);
}

/* Two matmuls forward and five backward, over the pairs that a causal mask leaves. */
static void cost_attention(struct call *call, const struct rule *rule)
{
    struct tensor query = argument(call, rule->first), key = argument(call, rule->first + 1),
                  value = argument(call, rule->first + 2);
    size_t sequence = rule->heads_come_first ? 2 : 1;
    bool is_backward = rule->kind == ATTENTION_BACKWARD;

    if (query.rank != 4 || key.rank != 4 || value.rank != 4 || !is_one_of(value_of(call, rule->causal), "True False"))
        return;

    double queries = query.sizes[sequence], keys = key.sizes[sequence], shorter = fmin(queries, keys);
    double pairs = queries * keys - (equals(value_of(call, rule->causal), "True") ? shorter * (shorter - 1) / 2 : 0);

    call->result = query;
    call->result.sizes[3] = is_backward ? query.sizes[3] : value.sizes[3];
    call->flops = 2 * query.sizes[0] * query.sizes[3 - sequence] * pairs *
                  (is_backward ? 3 * query.sizes[3] + 2 * value.sizes[3] : query.sizes[3] + value.sizes[3]);
    call->elements =
        (1 + is_backward) * (elements_of(query) + elements_of(key) + elements_of(value) + elements_of(call->result));
}

const char *torch_type_name(const char *type)
{
    static const char *const names[][2] = {{"BFloat16", "bf16"}, {"Float8", "f8e4m3"}, {"Half", "f16"},
                                           {"float", "f32"},     {"double", "f64"},    {"long", "s64"},
                                           {"short", "s16"},     {"int", "s32"},       {"unsigned char", "u8"},
                                           {"Byte", "u8"},       {"char", "s8"},       {"bool", "pred"}};

    for (size_t i = 0; type && i < COUNT(names); i++) {
        const char *found = strcasestr(type, names[i][0]);

        if (found && found < type + strcspn(type, ",") && !strcasestr(type, "complex"))
            return names[i][1];
    }
    return NULL;
}

double torch_first_elements(const char *dimensions)
{
    json_t *list = dimensions ? json_loads(dimensions, 0, NULL) : NULL;
    double elements = elements_of(tensor_of(json_array_get(list, 0)));

    json_decref(list);
    return elements;
}

static void add_sizes(struct builder *out, struct tensor tensor)
{
    builder_add(out, "[");
    for (size_t i = 0; i < tensor.rank; i++)
        builder_printf(out, "%s%.0f", i ? "," : "", tensor.sizes[i]);
    builder_add(out, "]");
}

static void set_cost(struct op *op, const struct call *call, const char *type, struct arena *arena)
{
    struct builder shape = {0};
    double element_bytes = tiled_size(arena_printf(arena, "%s[]", type)).bytes;

    builder_add(&shape, type);
    add_sizes(&shape, call->result);
    op->shape = builder_finish(&shape, arena);
    op->cost = (struct cost){.flops = call->flops,
                             .scaled_flops = call->flops,
                             .bytes = call->elements * element_bytes,
                             .basis = COST_COMPUTED,
                             .precision = element_bytes > 4   ? PRECISION_FP64
                                          : element_bytes > 2 ? PRECISION_FP32
                                          : element_bytes > 1 ? PRECISION_HALF
                                                              : PRECISION_FP8};
    op->cost.traffic[MEMORY_HBM][ACCESS_READ] = op->cost.bytes;
}

const char *torch_cost(const char *name, struct torch_inputs inputs, struct op *op, struct arena *arena)
{
    const struct rule *rule = inputs.dimensions ? rule_for(slice_of(name)) : NULL;
    const char *const texts[] = {inputs.dimensions, inputs.values, inputs.types};
    json_t *lists[COUNT(texts)];
    struct builder shapes = {0};

    if (!rule)
        return "";
    for (size_t i = 0; i < COUNT(texts); i++)
        lists[i] = texts[i] ? json_loads(texts[i], 0, NULL) : NULL;

    struct call call = {lists[0], lists[1], .flops = NAN};
    const char *type = torch_type_name(json_string_value(json_array_get(lists[2], rule->first)));

    if (rule->kind == MATMUL)
        cost_matmul(&call, rule->first);
    else if (rule->kind == CONVOLUTION)
        cost_convolution(&call);
    else if (rule->kind == CONVOLUTION_BACKWARD)
        cost_convolution_backward(&call);
    else
        cost_attention(&call, rule);
    if (type && call.flops >= 0 && isfinite(call.flops + call.elements))
        set_cost(op, &call, type, arena);
    for (size_t i = 0; i < 2; i++) {
        builder_add(&shapes, i ? "x" : " ");
        add_sizes(&shapes, argument(&call, rule->first + i));
    }
    for (size_t i = 0; i < COUNT(lists); i++)
        json_decref(lists[i]);
    return builder_finish(&shapes, arena);
}
