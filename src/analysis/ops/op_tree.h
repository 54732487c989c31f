/* op_tree.h - the op table, grouped. Every node is the sum of its children, down to the ops. */
#ifndef OP_TREE_H
#define OP_TREE_H
#include "analysis/ops/op_table.h"

enum node_kind { NODE_GROUP, NODE_PROGRAM, NODE_IDLE, NODE_DUPLICATES, NODE_OP, NODE_FUSED };

struct op_node {
    struct tree_row tree;
    const char *name, *kind_name, *provenance, *source;
    enum node_kind kind;
    int64_t time_ps, occurrences, flops, bytes; /* time is self time, and UNKNOWN inside a fusion */
    double time_share, flops_util, hbm_util, wasted_share, costed_share;
    double path_share; /* only after op_tree_add_path() */
    const struct usage *usage;
    const struct peaks *peaks;    /* of the longest op under it that has a cost; set if its usage has one */
    const struct op *op;          /* of an op or a fused one; else the longest op under it; NULL for idle */
    const struct op_total *total; /* of that op, or of its fusion */
};

struct op_tree {
    struct op_node *nodes;
    size_t count;
    struct op_totals totals;
};

/* Shares are of all the time in scope, so that a filtered tree says how much of it matches. */
struct op_tree op_tree_compute(struct request *request);
#endif
