/* op_pairs.h - which op of one run is which of another. A rebuild renumbers them, so a name is the last resort. */
#ifndef OP_PAIRS_H
#define OP_PAIRS_H
#include "analysis/ops/op_table.h"

struct op_pairs {
    uint32_t *before_of; /* by row of the later table: a row of the earlier one, or NONE */
    const char **how;    /* by the same: what the two have in common */
    bool *is_paired;     /* by row of the earlier table */
};

struct op_pairs op_pairs_find(const struct op_table *before, const struct op_table *after, struct arena *arena);

#endif
