/* memory_tree.h - holdings rolled up. The nodes at depth 0 add up to all of them. */
#ifndef MEMORY_TREE_H
#define MEMORY_TREE_H
#include "analysis/memory/holdings.h"

struct memory_node {
    struct tree_row tree;
    const char *name;
    const char *source, *shape, *role; /* NULL unless all under it agree */
    int64_t bytes, count;
    double bytes_share;
    const struct op *op; /* of a node that is one buffer */
};

struct memory_tree {
    struct memory_node *nodes; /* in pre-order, the largest first */
    size_t count;
};

/* By stack, shape, source or provenance; by role for any other grouping. */
enum grouping memory_grouping(enum grouping asked);
struct memory_tree memory_tree_of(const struct holdings *holdings, enum grouping grouping, struct arena *arena);

#endif
