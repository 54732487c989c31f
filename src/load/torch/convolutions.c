/* Convolutions of any rank: strided, dilated, grouped and transposed. The groups are already in the weight's shape. */
#include "base/text.h"
#include "load/torch/rules.h"

/* Each element of the output meets one filter; if transposed, each element of the input does. */
static double flops_of(struct tensor filtered, struct tensor weight)
{
    return 2 * tensor_elements(filtered) * tensor_elements(weight) / weight.sizes[0];
}

static void cost_forward(struct torch_call *call, const struct torch_rule *rule)
{
    const struct torch_arguments *in = call->arguments;
    struct tensor input = tensor_at(in, 0), weight = tensor_at(in, 1), output = input;
    size_t flag = rule->convolution.transposed;
    bool is_transposed = flag && equals(text_at(in, flag), "True");

    if (input.rank < 3 || weight.rank != input.rank)
        return;
    output.sizes[1] = is_transposed ? weight.sizes[1] * number_at(in, flag + 2) : weight.sizes[0];
    for (size_t axis = 0; axis + 2 < input.rank; axis++) {
        double stride = number_in_list(in, rule->convolution.stride, axis), size = input.sizes[axis + 2];
        double padding = 2 * number_in_list(in, rule->convolution.padding, axis);
        double reach = number_in_list(in, rule->convolution.dilation, axis) * (weight.sizes[axis + 2] - 1) + 1;

        output.sizes[axis + 2] = is_transposed
                                     ? (size - 1) * stride - padding + reach + number_in_list(in, flag + 1, axis)
                                     : floor((size + padding - reach) / stride) + 1;
    }
    set_result(call, output, input.type);
    call->flops = flops_of(is_transposed ? input : output, weight);
    call->read = input_bytes(call, rule->inputs);
    call->precision = precision_of_matmul(input.type, weight.type);
}

/* The gradients of the input and of the weight each cost what the forward pass did, if the mask asks for them. Each
 * reads the one and writes the like of the other. */
static void cost_backward(struct torch_call *call, const struct torch_rule *rule)
{
    const struct torch_arguments *in = call->arguments;
    struct tensor gradient = tensor_at(in, 0), input = tensor_at(in, 1), weight = tensor_at(in, 2);
    const char *mask = text_at(in, 10), *second = strchr(mask, ',');
    bool of_input = starts_with(mask, "[True"), of_weight = second && starts_with(second, ", True");

    if (!second || weight.rank < 3)
        return;
    call->result = tensor_like(of_input ? input : weight, input.type);
    call->flops = (of_input + of_weight) *
                  flops_of(equals(text_at(in, rule->convolution.transposed), "True") ? input : gradient, weight);
    call->read = tensor_bytes(gradient) + of_input * tensor_bytes(weight) + of_weight * tensor_bytes(input);
    call->written = of_input * tensor_bytes(input) + of_weight * tensor_bytes(weight);
    call->precision = precision_of_matmul(input.type, weight.type);
}

/* The libraries' own operators are reached directly from TorchScript and from fused modules. */
/* clang-format off */
const struct torch_rule convolution_rules[] = {
    {"convolution",                                            cost_forward,  true,  .inputs = 2, .convolution = {3, 4, 5, 6}},
    {"convolution_backward",                                   cost_backward, true,  .first = 1,  .convolution.transposed = 7},
    {"cudnn_convolution",                                      cost_forward,  false, .inputs = 2, .convolution = {3, 2, 4, 0}},
    {"miopen_convolution miopen_depthwise_convolution",        cost_forward,  false, .inputs = 2, .convolution = {4, 3, 5, 0}},
    {"cudnn_convolution_relu miopen_convolution_relu",         cost_forward,  true,  .inputs = 2, .convolution = {3, 4, 5, 0}},
    {"cudnn_convolution_add_relu miopen_convolution_add_relu", cost_forward,  true,  .inputs = 3, .convolution = {5, 6, 7, 0}},
    {0},
};
/* clang-format on */
