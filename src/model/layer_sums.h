/* layer_sums.h - what the layers of a model took on one device, as an analysis sums it up and a summary holds it. */
#ifndef LAYER_SUMS_H
#define LAYER_SUMS_H
#include "base/alloc.h"
#include "model/op.h"

/* Ops with the same `work` do the same: they are one kernel, or have one kind and shape, in one pass. */
struct likeness {
    uint32_t work;
    enum op_class op_class;
};

/* An op at one position of a block, over all its repeats; or ops of one kind outside any block. */
struct layer_op {
    const char *name; /* of its kernel or event, in a typical repeat */
    const struct host *host;
    const struct op *op;
    struct likeness is;
    bool is_kernel;
    bool varies; /* some repeats run another kernel of its class here */
    int64_t runs, total_ps;
    int64_t *layer_ps; /* the total, by layer; NULL outside a block */
};

struct layer_ops {
    struct layer_op *items;
    size_t count, capacity;
};

/* The ops that repeat back to back in steps of one kind. */
struct layer_block {
    const char *kind;        /* of the steps; "" if there are none */
    const char *pass;        /* "forward", "backward", or "" in a step that has no backward pass */
    uint32_t layers, rounds; /* a step goes through the layers so often, as with microbatches */
    int64_t steps;           /* each device's count apart */
    struct layer_ops ops;    /* in order */
    const char **names;      /* by layer, in the order that they run: the model's own, or "" */
};

/* Starts zeroed. */
struct layer_sums {
    VEC(struct layer_block) blocks;
    struct layer_ops outside;
    bool too_long; /* some step was left out, as it has too many ops to search */
};

#endif
