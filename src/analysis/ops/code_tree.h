/* code_tree.h - time, FLOPs, parameters and memory, by the Python stack that made each op. A graph's nodes may also go
 * by name scope or by type. */
#ifndef CODE_TREE_H
#define CODE_TREE_H
#include "analysis/ops/op_table.h"

struct code_row {
    struct tree_row tree;
    const char *name, *source;
    int64_t time_ps, flops, parameters, bytes; /* with all under it */
    double time_share;
    const struct host *host;
    const struct op *op; /* the longest under it; or NULL */
};

struct code_tree {
    struct code_row *rows;
    size_t count;
    const char *note;
};

struct code_tree code_tree_compute(struct request *request);

#endif
