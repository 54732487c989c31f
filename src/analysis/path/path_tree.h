/* path_tree.h - the critical path of the mean step, rolled up; as it was, or as the query's speedups would make it. */
#ifndef PATH_TREE_H
#define PATH_TREE_H
#include "analysis/trace/request.h"

/* A kind; under it a class of ops, or what the host is busy with; under that an op or a call. */
struct path_node {
    struct tree_row tree;
    const char *name;
    int64_t step_ps; /* the mean */
    double share;
    int64_t count;       /* of stretches, in all steps */
    const char *speedup; /* what stands for it in one; NULL if nothing does */
    const struct host *host;
    const struct op *op;
    const char *event_name;
    struct range longest; /* on that host's clock */
};

struct path_tree {
    struct path_node *rows;
    size_t count;
    const char *headline, *note;
};

/* Of the kind of step that takes most time. */
struct path_tree path_tree_compute(struct request *request);
#endif
