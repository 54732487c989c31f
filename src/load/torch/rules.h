/* rules.h - what operators.c shares with the files that cost each family of operators. */
#ifndef TORCH_RULES_H
#define TORCH_RULES_H
#include "load/torch/tensors.h"

/* An attention whose lengths are in no shape. */
struct paged_attention {
    double heads, key_heads, width;
    double element_bytes; /* of its keys and values */
    double query_bytes;   /* and as much for its result */
};

struct torch_call {
    const struct torch_arguments *arguments;
    const char *kernel; /* the first that it launched; NULL on the CPU */
    bool is_in_place;

    /* A rule sets these, and leaves the FLOPs NAN if it cannot tell. */
    struct tensor result;
    double flops, read, written;
    enum precision precision;
    struct matmul_sizes matmul;
    struct paged_attention paged;
};

enum mask_corner { TOP_LEFT, BOTTOM_RIGHT, AS_THE_ARGUMENT_SAYS };

/* Positions are those of the arguments in the operator's schema, from 0. An optional one that is 0 is absent. */
struct torch_rule {
    const char *names; /* with spaces between them */
    void (*cost)(struct torch_call *call, const struct torch_rule *rule);
    bool owns_all;  /* the operators inside it are its implementation, so their work is its own */
    uint8_t first;  /* its first operand; the others follow */
    uint8_t inputs; /* it reads the tensors among this many arguments. A later one is where the result goes */
    uint8_t type;   /* optional: names the result's type */
    union {
        struct {
            bool is_transposed; /* the right operand is [N, K] */
        } matmul;
        struct {
            uint8_t stride, padding, dilation;
            uint8_t transposed; /* optional; the output's padding and the groups follow it */
        } convolution;
        struct {
            uint8_t causal;
            enum mask_corner corner;
            uint8_t offsets; /* optional: of a packed batch, for queries and keys; their longest lengths are next */
            uint8_t longest;
            uint8_t window; /* optional: its left side, then its right; by AS_THE_ARGUMENT_SAYS, its whole length */
            uint8_t used;   /* optional: how many keys are in use, if not all */
            bool heads_come_first, is_backward;
        } attention;
        struct {
            uint8_t flops;  /* for each element */
            uint8_t passes; /* the tensors of the input's size that it reads or writes */
            uint8_t axes;
            bool compares;
        } memory;
    };
};

/* Each list ends with a rule that has no names. A name is aten's; "*::name" is that of any other library. */
extern const struct torch_rule matmul_rules[], convolution_rules[], attention_rules[], memory_rules[];

static inline enum precision precision_of_matmul(struct torch_type left, struct torch_type right)
{
    struct torch_type wider = right.bits > left.bits ? right : left;

    return matmul_precision(wider.bits, wider.kind != KIND_REAL);
}

/* The bytes of the tensors among the first arguments. */
static inline double input_bytes(const struct torch_call *call, size_t inputs)
{
    double bytes = 0;

    for (size_t i = 0; i < MIN(inputs, call->arguments->count); i++)
        bytes += tensor_bytes(tensor_at(call->arguments, i));
    return bytes;
}

static inline void set_result(struct torch_call *call, struct tensor sizes, struct torch_type type)
{
    call->result = tensor_like(sizes, type);
    call->written = tensor_bytes(call->result);
}

#endif
