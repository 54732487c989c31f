/* op_kinds.h - what device_time.c still asks by name. */
#ifndef OP_KINDS_H
#define OP_KINDS_H
#include "names/ops.h"

static inline bool op_is_container(const struct op *op)
{
    return op->role == ROLE_CONTAINER;
}

#endif
