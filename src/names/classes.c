#include "names/classes.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/intern.h"
#include "base/text.h"
#include "names/collectives.h"
#include "names/fits.h"
#include "names/short_names.h"

const char *const class_names[CLASS_COUNT] = {"other",       "matmul",    "attention", "convolution", "norm",
                                              "elementwise", "reduction", "embedding", "routing",     "optimizer",
                                              "collective",  "copy",      "unknown"};

struct rule {
    enum op_class op_class;
    const char *names;
};

#define NORMS "*rmsnorm*|*rms_norm*|*layernorm*|*layer_norm*|*batchnorm*|*batch_norm*|*groupnorm*|*group_norm*"

/* In each table the first row that fits applies. Names are put in lower case first. */
/* clang-format off */

/* Inductor's names list all that was fused, and even the ops that it was fused around. */
static const struct rule inductor_templates[] = {
    {CLASS_ATTENTION,   "*attention*|*flex_*"},
    {CLASS_CONVOLUTION, "*convolution*"},
    {CLASS_MATMUL,      "triton_*"},
}, inductor_reductions[] = {
    {CLASS_NORM,        NORMS},
    {CLASS_REDUCTION,   "triton_*"},
};

/* Parts of the names of kernels, custom calls and operators. */
static const struct rule words[] = {
    /* Only their letters are those of a later rule. */
    {CLASS_ELEMENTWISE, "*hadamard*"},
    {CLASS_ROUTING,     "*get_dispatch_layout*"},
    {CLASS_COLLECTIVE,  "*nccl*|*rccl*|*msccl*|*nvshmem*|*all_reduce*|*allreduce*|*all_gather*|*allgather*|*reduce_scatter*|"
                        "*reducescatter*|*all_to_all*|*alltoall*|*cross_device_reduce*|*crossreplica*|*deep_ep*|"
                        "epdispatch*|epcombine*|collective*"},
    {CLASS_COPY,        "*reshape_and_cache*|*concat_and_cache*|*store_kvcache*|*kv_cache_update*|*set_kv_buffer*|*kv_indices*"},
    {CLASS_ATTENTION,   "*attention*|*attn*|*flash_fwd*|*flash_bwd*|*fmha*|*_mha*|mha_*|*sdpa*|*_mla_*|mla_*|rpa-*|*paged_kv*|"
                        "*reduce_segments*|*batchprefill*|*batchdecode*|*singleprefill*|*singledecode*|*mergestates*|"
                        "*delta_rule*|bwd_kernel_d*|bwd_preprocess*|_fwd_kernel*|_fwd_grouped_kernel*"},
    {CLASS_CONVOLUTION, "*fprop*|*dgrad_*|*wgrad*|*implicit_gemm*|*convolve*|*convolution*|*conv1d*|*conv2d*|*conv3d*|*conv_*|"
                        "*cudnn-conv*|*cudnn$conv*|*convfwd*|*convbwd*|*scudnn*|*hcudnn*|*winograd*|*2col*|*col2im*|igemm_*|"
                        "miopensp3*|*fft2d_*"},
    {CLASS_ROUTING,     "*routing*|*topkgating*|*topk_softmax*|*_topk_forward*|*grouped_topk*|*moe_align*|*moe_sum*|*moe_sort*|"
                        "*moesort*|*bitmatrix*|*expert_tokens*|*finalizemoe*|*expandinputrows*|*moe_fused_gate*"},
    {CLASS_MATMUL,      "*gemm*|*gemv*|*matmul*|*cijk_*|*nvjet*|*splitkreduce*|bmm_*|*marlin*|*machete*|*fused_moe*|*fmoe*|"
                        "*fused_experts*|*cublas*|*wvsplitk*|*scaled_mm*|*grouped_mm*|gmm*|tgmm*|*einsum*|dot_kernel*"},
    {CLASS_NORM,        NORMS "|*bn_fw*|*bn_bw*|*instance_norm*|*gammabeta*|*rowwisemoments*|*l2norm_fwd*|ln_fwd*|ln_bwd*|*cudnn$norm*"},
    {CLASS_ELEMENTWISE, "*rotary*|*rope_*|*_rope*"},
    {CLASS_EMBEDDING,   "*embedding*|*pooled_embs*|*splitlookup*|*bounds_check_indices*|*linearize_index*"},
    {CLASS_OPTIMIZER,   "*adam*|*sgd*|*lambstage*|*lambfunctor*|*_lamb|*adagrad*|*adadelta*|*rmsprop*|*fusedoptimizer*|resourceapply*|"
                        "resourcesparseapply*|applygradient*|applymomentum*"},
    {CLASS_ELEMENTWISE, "*16_copy_kernel*|*32_copy_kernel*"}, /* casts */
    {CLASS_COPY,        "*copy*|*memcpy*|*memset*|*fillbuffer*|*nchwtonhwc*|*nhwctonchw*|*transpose*|*permute*|*concat*|*gather*|"
                        "*scatter*|*indexselect*|*index_select*|*index_put*|*index_kernel*|*index_elementwise*|*swapdimension*|"
                        "*slice*|dma_*"},
    {CLASS_REDUCTION,   "*reduc*|*softmax*|*scan*|*sort*|*pool*|*topk*|*argmax*|*cumsum*|*nll_loss*|*cross_entropy*|*lpnorm*|"
                        "*sampling*|*histogram*"},
    {CLASS_ELEMENTWISE, "*elementwise*|*pointwise*|*multi_tensor_apply*|*eigenmetakernel*|*act_and_mul*|*silu*|*gelu*|*relu*|"
                        "*swiglu*|*sigmoid*|*activation*|*quant*|*cvt_*|*_cast*|*convert*|*fp8*|*dropout*|*philox*|*random*|"
                        "*fill*|*clamp*|*bias*|*scalepacked*|*optensor*|*upsample*"},
};

/* Whole names of PyTorch's operators and TensorFlow's ops, less their namespace and the underscores at their ends. */
static const struct rule operators[] = {
    {CLASS_MATMUL,      "mm|bmm|addmm*|baddbmm|addbmm|mv|addmv|dot|linear|int_mm"},
    {CLASS_REDUCTION,   "sum|mean|prod|max|min|amax|amin|argmin|all|any|var|var_mean|std|std_mean|norm|linalg_vector_norm|biasaddgrad|l2loss|*segmentsum"},
    {CLASS_COPY,        "cat|stack|clone|contiguous|to|index|repeat|roll|flip|pad*|constant_pad_nd|pack|unpack|split*|tile|"
                        "reverse*|broadcastto|identity*|assign|assignvariableop|readvariableop|variable*|send|recv|hostsend|"
                        "hostrecv|local_scalar_dense|reshape"},
    {CLASS_ELEMENTWISE, "add*|sub|mul|div|realdiv|neg|abs|exp|log|pow|sqrt*|rsqrt*|square*|tanh*|sin|cos|erf|cast|where|select|selectv2|"
                        "maximum|minimum|eq|ne|lt|le|gt|ge|equal|notequal|greater*|less*|logical*|bitwise*|threshold*|lerp|"
                        "zero|zeroslike|oneslike|uniform|normal|bernoulli|arange|assignadd*|assignsub*|foreach_*"},
};

/* XLA's categories, and its opcodes where it has none. */
static const struct rule categories[] = {
    {CLASS_ELEMENTWISE, "non-fusion elementwise|iota|rng*|map"},
    {CLASS_MATMUL,      "dot|ragged-dot|scaled-dot"},
    {CLASS_NORM,        "batch-norm*"},
    {CLASS_REDUCTION,   "reduce|reduce-window|select-and-scatter|sort|topk"},
    {CLASS_COPY,        "*slice*|concatenate|pad|gather|scatter|broadcast|reverse|bitcast|reshape"},
};

/* XLA names a fusion after its emitter or its last few instructions, as in "input_reduce_fusion". */
static const struct rule fusions[] = {
    {CLASS_COLLECTIVE,  "*collective*"},
    {CLASS_MATMUL,      "*gemm*|dot*|*_dot*"},
    {CLASS_REDUCTION,   "*reduce_*|*reduce.*|*reduce|*reduce-window*|*softmax*"},
    {CLASS_COPY,        "*transpose*|copy_bitcast*|bitcast_copy*|*concatenate*|*slice_fusion*|*gather*|*scatter*|wrapped_copy*|wrapped_slice*"},
};

/* Where its name says nothing, the JAX primitive at its root is all there is to go by. */
static const struct rule primitives[] = {
    {CLASS_REDUCTION,   "reduce_sum*|reduce_max*|reduce_min*|reduce_window*|argm*|cumsum*"},
    {CLASS_COPY,        "dynamic_slice*|dynamic_update_slice*|gather*|scatter*|concatenate*"},
};
/* clang-format on */

struct lowered {
    char text[256];
};

static struct lowered lower(struct slice text)
{
    struct lowered out;
    size_t length = MIN(text.length, sizeof out.text - 1);

    for (size_t i = 0; i < length; i++)
        out.text[i] = (char)tolower((unsigned char)text.start[i]);
    out.text[length] = '\0';
    return out;
}

static enum op_class first_fit(const struct rule *rules, size_t count, struct slice text)
{
    struct lowered name = lower(text);

    for (size_t i = 0; text.length && i < count; i++)
        if (name_fits(name.text, rules[i].names))
            return rules[i].op_class;
    return CLASS_OTHER;
}

#define FIRST_FIT(rules, text) first_fit(rules, COUNT(rules), text)

static enum op_class class_of_operator(const char *name)
{
    const char *colon = strrchr(name, ':');
    struct slice bare = slice_of(colon ? colon + 1 : name);

    for (; bare.length && *bare.start == '_'; bare.length--)
        bare.start++;
    while (bare.length && bare.start[bare.length - 1] == '_')
        bare.length--;

    enum op_class found = FIRST_FIT(operators, bare);

    return found ? found : FIRST_FIT(words, bare);
}

static enum op_class class_of_symbol(struct symbol symbol)
{
    struct lowered both;

    snprintf(both.text, sizeof both.text, "%.*s %.*s", (int)symbol.inner.length, symbol.inner.start,
             (int)symbol.function.length, symbol.function.start);

    enum op_class found = FIRST_FIT(words, slice_of(both.text + !symbol.inner.length));

    return found ? found : FIRST_FIT(words, symbol.spaces);
}

enum op_class class_of_name(const char *kernel)
{
    struct slice whole = slice_of(kernel);

    if (collective_of_kernel(kernel) || starts_with(kernel, "c10d::"))
        return CLASS_COLLECTIVE;
    if (name_fits(kernel, "triton_poi_*|triton_for_*"))
        return CLASS_ELEMENTWISE;
    if (name_fits(kernel, "triton_red_*|triton_per_*|triton_spl_*"))
        return FIRST_FIT(inductor_reductions, whole);
    if (starts_with(kernel, "triton_tem_"))
        return FIRST_FIT(inductor_templates, whole);

    struct symbol symbol = symbol_parse(kernel);

    if (symbol.function.length)
        return class_of_symbol(symbol);
    if (name_fits(kernel, "*_fusion*|fusion*|wrapped_*")) {
        enum op_class found = FIRST_FIT(fusions, whole);

        /* These are handed to a library or to Triton, and may hold anything. */
        return found || name_fits(kernel, "fusion*|ynn_*|xnn_*|cudnn_*|triton_*") ? found : CLASS_ELEMENTWISE;
    }
    return class_of_operator(kernel);
}

/* The last part of its provenance. The parameters of a JAX primitive may have slashes of their own. */
static struct slice primitive_of(const struct op *op)
{
    const char *last = op->provenance;
    size_t depth = 0;

    for (const char *at = last; *at; at++) {
        depth += *at == '[';
        depth -= depth && *at == ']';
        last = *at == '/' && !depth ? at + 1 : last;
    }
    return (struct slice){last, strcspn(last, "[")};
}

static bool comes_from_matmul(const struct op *op)
{
    return name_fits(lower(primitive_of(op)).text, "*dot*|*matmul*|*einsum*");
}

/* A TPU does its matmuls as convolutions. */
static enum op_class class_of_convolution(const struct op *op)
{
    if (comes_from_matmul(op))
        return CLASS_MATMUL;
    return !*op->provenance || !strstr(op->category, "fusion") ||
                   name_fits(op->provenance, "*conv_*|*Conv*|*/conv/*|*conv1*|*conv2*|*conv3*")
               ? CLASS_CONVOLUTION
               : CLASS_MATMUL;
}

static enum op_class class_of_custom_call(const struct op *op)
{
    static const char mark[] = "custom_call_target=\"";
    const char *target = strstr(op->expression, mark);
    enum op_class found = CLASS_OTHER;

    if (target)
        found = FIRST_FIT(words, ((struct slice){target + strlen(mark), strcspn(target + strlen(mark), "\"")}));
    return found ? found : FIRST_FIT(words, slice_of(op->name));
}

static enum op_class class_of_fusion(const struct op *op)
{
    bool may_multiply = name_fits(op->category, "custom fusion|output fusion");
    enum op_class found = FIRST_FIT(fusions, slice_of(op->name));

    if (op->cost.matmul.k > 0 && found != CLASS_COLLECTIVE)
        return CLASS_MATMUL;
    if (found)
        return found;
    if (may_multiply && comes_from_matmul(op))
        return CLASS_MATMUL;
    if (may_multiply && name_fits(lower(primitive_of(op)).text, "conv_*|conv2d*|conv3d*"))
        return CLASS_CONVOLUTION;
    if (name_fits(op->name, "fusion*|ynn_*|xnn_*"))
        found = FIRST_FIT(primitives, primitive_of(op));
    if (found)
        return found;
    return equals(op->category, "input fusion") && !starts_with(op->name, "input_") ? CLASS_REDUCTION
                                                                                    : CLASS_ELEMENTWISE;
}

/* A million ops have few categories among them, so answers are kept. */
static enum op_class class_of_category(const char *category)
{
    static _Thread_local struct answer_kept {
        uint64_t hash;
        enum op_class op_class;
    } kept[256];
    uint64_t hash = hash_text(category);
    struct answer_kept *answer = &kept[hash % COUNT(kept)];

    if (answer->hash != hash) {
        enum op_class found = FIRST_FIT(categories, slice_of(category));

        *answer = (struct answer_kept){hash, found ? found : class_of_name(category)};
    }
    return answer->op_class;
}

static enum op_class class_by_category(const struct op *op)
{
    if (starts_with(op->category, "convolution"))
        return class_of_convolution(op);
    if (ends_with(op->category, " fusion"))
        return class_of_fusion(op);
    /* Old profiles do not say of which kind. */
    if (equals(op->category, "fusion"))
        return comes_from_matmul(op) ? CLASS_MATMUL : class_of_name(op->name);
    if (equals(op->category, "custom-call"))
        return class_of_custom_call(op);
    /* "add.3" is all that is known of an instruction whose program is missing. */
    if (*op->program && equals(op->category, "unknown") && !strstr(op->name, "fusion"))
        return class_of_operator(lower((struct slice){op->name, strcspn(op->name, ".")}).text);
    if (name_fits(op->category, "(?i)kernel|unknown|async*"))
        return class_of_name(base_name(op->name));
    return class_of_category(op->category);
}

/* Some work is plain by its name, and only its place tells what it is for. */
static enum op_class class_in_scope(enum op_class found, const struct op *op)
{
    if (found == CLASS_ELEMENTWISE && strstr(op->provenance, "Optimizer.step#"))
        return CLASS_OPTIMIZER;
    if (found == CLASS_COPY && name_fits(op->provenance, "(?i)*embed*") && !name_fits(op->provenance, "(?i)*rotary*") &&
        name_fits(lower(primitive_of(op)).text, "*gather*|index_select*|scatter-add*"))
        return CLASS_EMBEDDING;
    return found;
}

enum op_class class_of_op(const struct op *op)
{
    switch (op->role) {
    case ROLE_COLLECTIVE:
        return CLASS_COLLECTIVE;
    case ROLE_TRANSFER:
    case ROLE_INFEED:
    case ROLE_LAYOUT:
    case ROLE_ASYNC_COPY:
        return CLASS_COPY;
    case ROLE_CONTAINER:
    case ROLE_PIPELINE:
        return CLASS_OTHER;
    default:
        return class_in_scope(class_by_category(op), op);
    }
}

bool class_is_firm(enum op_class op_class)
{
    return op_class != CLASS_OTHER && op_class != CLASS_ELEMENTWISE && op_class != CLASS_REDUCTION &&
           op_class != CLASS_COPY;
}

enum op_class class_within(enum op_class of_name, const struct op *op)
{
    if (!op)
        return of_name;
    if (of_name == CLASS_OTHER || (of_name == CLASS_MATMUL && op->op_class == CLASS_CONVOLUTION))
        return op->op_class;
    return class_in_scope(of_name, op);
}
