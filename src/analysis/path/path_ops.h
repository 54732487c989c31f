/* path_ops.h - how much of each op's time is on the critical path. */
#ifndef PATH_OPS_H
#define PATH_OPS_H
#include "analysis/ops/op_tree.h"

/* These set each path_share: NAN unless the query asks for the path, and the op ran in a step that has events. */
void op_table_add_path(struct request *request, struct op_table *table);
void op_tree_add_path(struct request *request, struct op_tree *tree);
#endif
