/* Fused attention: masked, windowed, packed and paged. */
#include "base/text.h"
#include "load/torch/rules.h"
#include "model/attention.h"

/* None or -1 is no limit. */
static double limit_at(const struct torch_arguments *in, size_t index)
{
    return number_at(in, index) >= 0 ? number_at(in, index) : INFINITY;
}

static bool take_mask(struct attention *is, const struct torch_arguments *in, const struct torch_rule *rule)
{
    const char *causal = text_at(in, rule->attention.causal);
    size_t window = rule->attention.window;

    if (rule->attention.corner == AS_THE_ARGUMENT_SAYS) {
        is->ends_align = equals(causal, "2");
        is->left = number_at(in, window) > 0 ? number_at(in, window) - 1 : INFINITY;
        is->right = equals(causal, "0") ? INFINITY : 0;
        return is_one_of(causal, "0 1 2");
    }
    is->ends_align = rule->attention.corner == BOTTOM_RIGHT;
    is->left = window ? limit_at(in, window) : INFINITY;
    is->right = window ? limit_at(in, window + 1) : INFINITY;
    is->right = equals(causal, "True") ? 0 : is->right;
    return is_one_of(causal, "True False");
}

/* The values of a packed batch's offsets are not recorded, so its lengths are known only if all are the longest. */
static bool take_lengths(struct attention *is, struct tensor query, struct tensor key, const struct torch_arguments *in,
                         const struct torch_rule *rule)
{
    struct tensor offsets = tensor_at(in, rule->attention.offsets);
    size_t sequence = rule->attention.heads_come_first ? 2 : 1;

    if (!rule->attention.offsets || offsets.rank != 1 || offsets.sizes[0] < 2) {
        is->batch = query.sizes[0];
        is->heads = query.sizes[3 - sequence];
        is->queries = query.sizes[sequence];
        is->keys = key.sizes[sequence];
        return query.rank == 4;
    }
    is->batch = offsets.sizes[0] - 1;
    is->heads = query.sizes[query.rank - 2];
    is->queries = number_at(in, rule->attention.longest);
    is->keys = number_at(in, rule->attention.longest + 1U);
    return tensor_elements(query) == is->batch * is->queries * is->heads * is->key_width &&
           tensor_elements(key) == is->batch * is->keys * key.sizes[key.rank - 2] * is->key_width;
}

static void cost_attention(struct torch_call *call, const struct torch_rule *rule)
{
    const struct torch_arguments *in = call->arguments;
    struct tensor query = tensor_at(in, rule->first), key = tensor_at(in, rule->first + 1U),
                  value = tensor_at(in, rule->first + 2U), result = query;

    if (query.rank < 3 || key.rank != query.rank || value.rank != query.rank ||
        (rule->attention.used && tensor_at(in, rule->attention.used).rank))
        return;

    struct attention is = {.key_width = query.sizes[query.rank - 1],
                           .value_width = value.sizes[value.rank - 1],
                           .is_backward = rule->attention.is_backward};

    if (!take_mask(&is, in, rule) || !take_lengths(&is, query, key, in, rule))
        return;
    result.sizes[result.rank - 1] = is.value_width;
    set_result(call, result, query.type);
    call->flops = attention_flops(&is);
    call->read = tensor_bytes(query) + (tensor_bytes(key) + tensor_bytes(value)) * attention_keys_seen(&is) / is.keys;
    call->precision = precision_of_matmul(query.type, key.type);
    if (is.is_backward) {
        /* It reads the result and its gradient, and writes the gradients of the three. */
        call->read += 2 * call->written;
        call->written = tensor_bytes(query) + tensor_bytes(key) + tensor_bytes(value);
        call->result = tensor_like(query, query.type);
    }
}

/* The query is [tokens,H,D]. The keys end in [G,D], and may be the whole cache, whose size says nothing. */
static void note_paged(struct torch_call *call, const struct torch_rule *rule)
{
    struct tensor query = tensor_at(call->arguments, rule->first), keys = tensor_at(call->arguments, rule->first + 1U);

    if (query.rank != 3 || keys.rank < 3 || keys.sizes[keys.rank - 1] != query.sizes[2] || !keys.type.name)
        return;
    call->paged = (struct paged_attention){query.sizes[1], keys.sizes[keys.rank - 2], query.sizes[2],
                                           keys.type.bits / 8.0, tensor_bytes(query)};
}

/* FlashAttention's own operators are paged only if their keys are a cache of blocks, [blocks,size,G,D]. */
static void note_paged_blocks(struct torch_call *call, const struct torch_rule *rule)
{
    if (tensor_at(call->arguments, 1).rank == 4)
        note_paged(call, rule);
}

#define HEADS_FIRST .heads_come_first = true
#define FORWARD(...) .attention = {__VA_ARGS__}
#define BACKWARD(...) .first = 1, .attention = {__VA_ARGS__, .is_backward = true}

/* clang-format off */
const struct torch_rule attention_rules[] = {
    {"_flash_attention_forward",      cost_attention, true,  FORWARD(8, BOTTOM_RIGHT, .offsets = 3, .longest = 5, .window = 11, .used = 13)},
    {"_flash_attention_backward",     cost_attention, true,  BACKWARD(11, BOTTOM_RIGHT, .offsets = 6, .longest = 8, .window = 15)},
    {"_efficient_attention_forward",  cost_attention, false, FORWARD(9, AS_THE_ARGUMENT_SAYS, .offsets = 4, .longest = 6, .window = 13, .used = 12)},
    {"_efficient_attention_backward", cost_attention, false, BACKWARD(14, AS_THE_ARGUMENT_SAYS, .offsets = 6, .longest = 8, .window = 18)},

    {"_scaled_dot_product_flash_attention",                  cost_attention, true, FORWARD(4, BOTTOM_RIGHT, HEADS_FIRST)},
    {"_scaled_dot_product_flash_attention_backward",         cost_attention, true, BACKWARD(11, BOTTOM_RIGHT, HEADS_FIRST)},
    {"_scaled_dot_product_flash_attention_for_cpu",          cost_attention, true, FORWARD(4, TOP_LEFT, HEADS_FIRST)},
    {"_scaled_dot_product_flash_attention_for_cpu_backward", cost_attention, true, BACKWARD(7, TOP_LEFT, HEADS_FIRST)},
    {"_scaled_dot_product_efficient_attention",              cost_attention, true, FORWARD(6, TOP_LEFT, HEADS_FIRST)},
    {"_scaled_dot_product_efficient_attention_backward",     cost_attention, true, BACKWARD(11, TOP_LEFT, HEADS_FIRST)},
    {"_scaled_dot_product_cudnn_attention",                  cost_attention, true, FORWARD(6, TOP_LEFT, HEADS_FIRST)},
    {"_scaled_dot_product_cudnn_attention_backward",         cost_attention, true, BACKWARD(14, TOP_LEFT, HEADS_FIRST)},

    {"*::unified_attention_with_output *::unified_attention *::mha_batch_prefill", note_paged, false, .first = 0},
    {"*::varlen_fwd *::fwd", note_paged_blocks, false, .first = 0},
    {"*::attention_paged_attention_ragged", note_paged, false, .first = 2},
    {0},
};
/* clang-format on */
