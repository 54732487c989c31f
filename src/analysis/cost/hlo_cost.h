/* hlo_cost.h - the FLOPs and bytes of one run of each instruction, from its shapes. doc/figures.md has the rules. */
#ifndef HLO_COST_H
#define HLO_COST_H
#include "model/hlo.h"

struct node_cost {
    double flops, read, written; /* the FLOPs are NAN if the cost is unknown */
    double matmul_flops; /* of the largest matmul or convolution in it, whose precision and sizes are the node's */
    enum precision precision;
    struct matmul_sizes matmul;
    double uses; /* inside a fusion: how many times its output is computed or read */
};

/* By node. Built when first asked for, so call this from a job. */
const struct node_cost *program_costs(const struct host *host, const struct program *program);
struct cost cost_of_node(const struct node_cost *node);

/* The rest is shared by the *_cost.c files. Callees come before their callers, so one pass costs everything. */
struct coster {
    const struct hlo_program *hlo;
    struct node_cost *nodes, *computations;
    uint32_t current; /* the computation being costed */
};

#define UNKNOWN_COST ((struct node_cost){.flops = NAN})

/* These give NAN for what is missing or of an unknown type, and it spreads to the whole cost. */
double elements_of(const Hlo__Shape *shape);
double array_bytes(const Hlo__Shape *shape); /* through any tuples */
double size_on_axis(const Hlo__Shape *shape, int64_t axis);
const Hlo__Shape *operand_shape(const struct coster *coster, const Hlo__Instruction *instruction, size_t which);
const Hlo__Shape *first_result(const Hlo__Instruction *instruction);
double operand_bytes(const struct coster *coster, const Hlo__Instruction *instruction);
void node_cost_add(struct node_cost *sum, const struct node_cost *part, double times);

/* matmul_cost.c */
void cost_dot(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost);
void cost_convolution(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost);
struct node_cost cost_custom_call(const struct coster *coster, const Hlo__Instruction *instruction);

/* fusion_cost.c */
struct node_cost cost_fusion(const struct coster *coster, const Hlo__Instruction *instruction);
#endif
