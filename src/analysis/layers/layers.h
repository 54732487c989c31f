/* layers.h - the blocks of ops that repeat within a step, which are a model's layers, over all devices in scope. */
#ifndef LAYERS_H
#define LAYERS_H
#include "analysis/trace/request.h"
#include "model/layer_sums.h"

struct block_row {
    struct layer_block is;
    int64_t repeats;           /* in a step */
    int64_t mean_ps, total_ps; /* the mean is of one repeat on one device */
    double time_share;         /* of all op time in the steps that were searched */
    int64_t *layer_ps;         /* by layer, in the order that they run: the mean of one repeat */
    const struct layer_op *longest;
};

/* An op at one position of a block. */
struct layer_row {
    const struct block_row *of;
    struct layer_op is;
    int64_t block, position; /* from 0 */
    const char *class_name, *short_name, *op_name;
    const char *kind, *pass; /* its block's, as is the next */
    int64_t repeats;
    int64_t mean_ps; /* for each repeat, even one that does not run it */
    double time_share, layer_share, runs;
    const char *slowest_layer; /* for this op */
    int64_t slowest_ps;
};

struct slow_layer {
    const struct block_row *of;
    uint32_t layer;
    int64_t extra_ps, usual_ps;
    const struct layer_op *cause; /* the op that adds the most */
};

struct layer_table {
    VEC(struct block_row) blocks; /* the one with most time first */
    VEC(struct layer_row) rows;   /* by block and position; only these obey the filter */
    VEC(struct slow_layer) slow;  /* the one that adds the most first */
    struct layer_ops outside;     /* by time, descending */
    int64_t whole_ps, outside_ps;
    const char *note;
};

/* It walks all ops in scope. Where a sample will do, narrow the request to a step or a device. */
struct layer_table layers_compute(struct request *request);

/* The model's own name for it, or "layer 7". A backward pass counts down. */
const char *layer_title(const char *own_name, uint32_t layer, uint32_t layers, bool is_backward, struct arena *arena);
const char *layer_name(const struct layer_block *block, uint32_t layer, struct arena *arena);
const char *layer_op_short_name(const struct layer_op *op, struct arena *arena);
/* Of a sum over one layer, the mean for each time that it ran. */
int64_t layer_mean_ps(const struct layer_block *block, int64_t total_ps);
#endif
