/* Dots and convolutions, as instructions and as calls to cuBLAS, cuDNN and fused attention. */
#include <jansson.h>
#include <stdlib.h>

#include "analysis/cost/hlo_cost.h"
#include "base/text.h"
#include "model/attention.h"

enum { PRECISION_HIGHEST = 2, LONGEST_KERNEL = 1 << 20 };

static int bits_of(const Hlo__Shape *shape)
{
    return shape ? shape_element_bits(shape) : 0;
}

/* The narrower operand is widened. By default XLA lets a GPU run an fp32 matmul in tf32. */
static void set_matmul(const struct coster *coster, const Hlo__Instruction *instruction, double flops, bool highest,
                       struct node_cost *cost)
{
    const Hlo__Shape *left = operand_shape(coster, instruction, 0), *right = operand_shape(coster, instruction, 1);
    const Hlo__Shape *wider = bits_of(right) > bits_of(left) ? right : left;
    int type = wider ? wider->element_type : 0;

    /* A complex multiply and add is four real ones. */
    cost->flops = cost->matmul_flops = type == TYPE_C64 || type == TYPE_C128 ? 4 * flops : flops;
    cost->precision = matmul_precision(type == TYPE_C64 ? 32 : bits_of(wider), wider && shape_is_integer(wider));
    if (type == TYPE_F32 && !highest)
        cost->precision = PRECISION_TF32;
}

/* The batch and the depth are the products of the left operand's batch sizes, and of its contracted ones. */
static void set_dot(const struct coster *coster, const Hlo__Instruction *instruction, double batch, double depth,
                    bool highest, struct node_cost *cost)
{
    double results = elements_of(first_result(instruction));
    double rows = elements_of(operand_shape(coster, instruction, 0)) / batch / depth;

    set_matmul(coster, instruction, 2 * results * depth, highest, cost);
    cost->matmul = matmul_sizes_of(batch, rows, results / batch / rows, depth);
}

static bool asks_highest(const Hlo__Instruction *instruction)
{
    const Hlo__PrecisionConfig *config = instruction->precision;

    return config && config->n_operands && config->operands[0] == PRECISION_HIGHEST;
}

void cost_dot(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost)
{
    const Hlo__Shape *left = operand_shape(coster, instruction, 0);
    double batch = 1, depth = 1;

    for (size_t i = 0; instruction->dot && i < instruction->dot->n_lhs_batch; i++)
        batch *= size_on_axis(left, instruction->dot->lhs_batch[i]);
    for (size_t i = 0; instruction->dot && i < instruction->dot->n_lhs_contracting; i++)
        depth *= size_on_axis(left, instruction->dot->lhs_contracting[i]);
    set_dot(coster, instruction, batch, depth, asks_highest(instruction), cost);
}

/* The pairs of an output position and a kernel position that meet real input, and not padding or a hole. */
static double taps_on_axis(const Hlo__WindowDimension *axis, double inputs, double outputs)
{
    double stride = fmax((double)axis->stride, 1), holes = fmax((double)axis->base_dilation, 1), taps = 0;
    double last = (inputs - 1) * holes;

    if (axis->size > LONGEST_KERNEL || holes > LONGEST_KERNEL / fmax((double)axis->size, 1) * 64)
        return NAN;
    for (int64_t k = 0; k < axis->size; k++) {
        double offset = (double)k * fmax((double)axis->window_dilation, 1) - (double)axis->padding_low;
        double low = fmax(ceil(-offset / stride), 0), high = fmin(floor((last - offset) / stride), outputs - 1);

        /* Which outputs land on an input repeats with the period of the holes. */
        for (int64_t phase = 0; phase < (int64_t)holes && low + (double)phase <= high; phase++)
            if (fmod((low + (double)phase) * stride + offset, holes) == 0)
                taps += floor((high - low - (double)phase) / holes) + 1;
    }
    return isnan(inputs + outputs) ? NAN : taps;
}

static double convolution_flops(const Hlo__Instruction *instruction, const Hlo__Shape *input, const Hlo__Shape *output)
{
    const Hlo__ConvolutionDimensions *axes = instruction->convolution;
    size_t rank = instruction->window ? instruction->window->n_dimensions : 0;

    if (!axes || axes->n_input_spatial != rank || axes->n_output_spatial != rank)
        return NAN;
    double flops = 2 * size_on_axis(input, axes->input_feature) / (double)MAX(instruction->feature_group_count, 1) *
                   size_on_axis(output, axes->output_feature) * size_on_axis(input, axes->input_batch) /
                   (double)MAX(instruction->batch_group_count, 1);
    for (size_t i = 0; i < rank; i++)
        flops *= taps_on_axis(instruction->window->dimensions[i], size_on_axis(input, axes->input_spatial[i]),
                              size_on_axis(output, axes->output_spatial[i]));
    return flops;
}

void cost_convolution(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost)
{
    const Hlo__Shape *input = operand_shape(coster, instruction, 0);

    set_matmul(coster, instruction, convolution_flops(instruction, input, instruction->shape),
               asks_highest(instruction), cost);
}

/* A backward call describes the forward convolution, and has that one's input and output in other places. */
static void cost_cudnn(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost)
{
    const char *target = instruction->custom_call_target;
    const Hlo__Shape *first = operand_shape(coster, instruction, 0), *input = first,
                     *output = first_result(instruction);

    if (ends_with(target, "BackwardInput")) {
        input = output;
        output = first;
    } else if (ends_with(target, "BackwardFilter")) {
        output = operand_shape(coster, instruction, 1);
    }
    set_matmul(coster, instruction, convolution_flops(instruction, input, output), asks_highest(instruction), cost);
}

static ProtobufCBinaryData config_bytes(const Hlo__Instruction *instruction)
{
    return instruction->backend_config_payload && !instruction->backend_config.len
               ? instruction->backend_config_payload->value
               : instruction->backend_config;
}

/* XLA quotes 64-bit integers. */
static double json_amount(const json_t *value)
{
    return json_is_string(value)   ? strtod(json_string_value(value), NULL)
           : json_is_number(value) ? json_number_value(value)
                                   : NAN;
}

static bool json_is(const json_t *value, const char *text)
{
    return json_is_string(value) && equals(json_string_value(value), text);
}

/* Older releases have the settings at the top. */
static const json_t *section(const json_t *config, const char *name)
{
    return json_object_get(config, name) ? json_object_get(config, name) : config;
}

static double product_on_axes(const Hlo__Shape *shape, const json_t *axes)
{
    double product = 1;

    for (size_t i = 0; i < json_array_size(axes); i++)
        product *= size_on_axis(shape, round_capped(json_amount(json_array_get(axes, i))));
    return product;
}

static void cost_cublas(const struct coster *coster, const Hlo__Instruction *instruction, const json_t *config,
                        struct node_cost *cost)
{
    const json_t *axes = json_object_get(config, "dot_dimension_numbers");
    const json_t *contracted = json_object_get(axes, "lhs_contracting_dimensions");
    const json_t *asked = json_object_get(json_object_get(config, "precision_config"), "operand_precision");
    const Hlo__Shape *left = operand_shape(coster, instruction, 0);

    set_dot(coster, instruction, product_on_axes(left, json_object_get(axes, "lhs_batch_dimensions")),
            contracted ? product_on_axes(left, contracted) : NAN, json_is(json_array_get(asked, 0), "HIGHEST"), cost);
}

/* With padding, the work depends on the data. cuDNN counts a query's own key in its window. */
static double cudnn_attention_flops(const struct coster *coster, const Hlo__Instruction *instruction,
                                    const json_t *config)
{
    const json_t *scores = json_object_get(json_object_get(config, "intermediate_tensor_shape"), "dimensions");
    const json_t *mask = json_object_get(config, "mask_type");
    double window = json_amount(json_object_get(config, "sliding_window_length"));

    if (!json_is(mask, "CAUSAL") && (!json_is(mask, "NO_MASK") || window > 0))
        return NAN;
    return attention_flops(&(struct attention){
        json_amount(json_array_get(scores, 0)), json_amount(json_array_get(scores, 1)),
        json_amount(json_array_get(scores, 2)), json_amount(json_array_get(scores, 3)),
        size_on_axis(operand_shape(coster, instruction, 0), 3), size_on_axis(operand_shape(coster, instruction, 2), 3),
        .left = window > 0 ? window - 1 : INFINITY, .right = json_is(mask, "CAUSAL") ? 0 : INFINITY,
        .is_backward = strstr(instruction->custom_call_target, "Backward")});
}

/* From an MLIR dictionary: "{attn_heads = 16 : i64, ...}" */
static double attribute(const char *attributes, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = attributes; (at = strstr(at, name)); at++)
        if (at > attributes && strchr("{ ", at[-1]) && starts_with(at + length, " = "))
            return strtod(at + length + 3, NULL);
    return NAN;
}

static double transformer_engine_flops(const Hlo__Instruction *instruction)
{
    enum { NO_MASK = 0, CAUSAL_MASK = 2, CAUSAL_FROM_THE_END = 4 };
    struct arena scratch = {0};
    const char *text =
        arena_text(&scratch, (const char *)config_bytes(instruction).data, config_bytes(instruction).len);
    double mask = attribute(text, "mask_type"), width = attribute(text, "head_dim");
    double left = attribute(text, "window_size_left"), right = attribute(text, "window_size_right");
    struct attention is = {attribute(text, "input_batch"),
                           attribute(text, "attn_heads"),
                           attribute(text, "q_max_seqlen"),
                           attribute(text, "kv_max_seqlen"),
                           fmax(attribute(text, "qk_head_dim"), width),
                           fmax(attribute(text, "v_head_dim"), width),
                           .left = left >= 0 ? left : INFINITY,
                           .ends_align = mask == CAUSAL_FROM_THE_END,
                           .is_backward = strstr(instruction->custom_call_target, "backward")};

    arena_free(&scratch);
    if (mask != NO_MASK)
        return mask == CAUSAL_MASK || mask == CAUSAL_FROM_THE_END ? attention_flops(&is) : NAN;
    is.right = right >= 0 ? right : INFINITY;
    /* With no mask, nothing says at which end a window starts. */
    return (left >= 0 || right >= 0) && is.queries != is.keys ? NAN : attention_flops(&is);
}

/* Where q, k and v are packed in one operand, the next may be a wider bias or the lengths. */
static void cost_transformer_engine(const Hlo__Instruction *instruction, const Hlo__Shape *query,
                                    struct node_cost *cost)
{
    cost->flops = cost->matmul_flops = transformer_engine_flops(instruction);
    cost->precision = matmul_precision(bits_of(query), false);
}

struct node_cost cost_custom_call(const struct coster *coster, const Hlo__Instruction *instruction)
{
    const char *target = instruction->custom_call_target;
    const Hlo__Shape *results = instruction->shape;
    json_t *config = json_loadb((const char *)config_bytes(instruction).data, config_bytes(instruction).len, 0, NULL);
    struct node_cost cost = {.flops = NAN, .read = operand_bytes(coster, instruction), .written = array_bytes(results)};

    /* The last of several results is the library's scratch space. */
    if (results->n_tuple_shapes > 1)
        cost.written -= array_bytes(results->tuple_shapes[results->n_tuple_shapes - 1]);
    if (equals(target, "__cublas$gemm") || starts_with(target, "__cublas$lt$matmul"))
        cost_cublas(coster, instruction, section(config, "gemm_backend_config"), &cost);
    else if (starts_with(target, "__cudnn$conv") && !strstr(target, "Reorder"))
        cost_cudnn(coster, instruction, &cost);
    else if (starts_with(target, "__cudnn$fmha"))
        set_matmul(coster, instruction,
                   cudnn_attention_flops(coster, instruction, section(config, "cudnn_fmha_backend_config")), false,
                   &cost);
    else if (starts_with(target, "te_fused_attn_"))
        cost_transformer_engine(instruction, operand_shape(coster, instruction, 0), &cost);
    json_decref(config);
    return cost;
}
