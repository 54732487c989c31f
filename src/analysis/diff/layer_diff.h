/* layer_diff.h - a layer of a run beside one of its baseline, place by place. Places pair by their order and their
 * class, so the two may run other kernels, on other chips. Times are of one layer on one device. */
#ifndef LAYER_DIFF_H
#define LAYER_DIFF_H
#include "analysis/trace/request.h"

/* A block at depth 0, then its places in order. What only one run has is unknown, or NULL, for the other. */
struct layer_change {
    struct tree_row tree;
    const char *name, *before_name, *class_name, *verdict;
    int64_t position, before_ps, after_ps, delta_ps;
    int64_t step_delta_ps; /* over all the layers of a step */
    double change_share;
    const struct host *host;
    const struct op *op; /* of the later run; or NULL */
};

struct layer_diff {
    struct layer_change *rows;
    size_t count;
    const char *headline, *note;
};

struct layer_diff layer_diff_compute(struct request *request);

#endif
