/* framework_ops.h - the ops of the devices and of the host, merged by the framework op that they came from, or by its
 * type. */
#ifndef FRAMEWORK_OPS_H
#define FRAMEWORK_OPS_H
#include "analysis/ops/op_table.h"

struct framework_table {
    struct framework_row *rows; /* the devices' first; each side by self time, descending */
    size_t count;
    const char *note;
};

struct framework_table framework_ops_compute(struct request *request);

#endif
