/* op_families.h - ops merged across layers: those that differ only in the numbers of their scopes or modules. */
#ifndef OP_FAMILIES_H
#define OP_FAMILIES_H
#include "analysis/ops/op_table.h"

struct op_family {
    const struct op_row *longest;
    const char *pattern; /* the provenance of an instruction, or else the short name, with "*" where numbers differ */
    int64_t self_ps;
    size_t members;
};

struct op_families {
    struct op_family *items; /* by time, descending */
    size_t count;
};

/* Of the rows that pass the filter. An op may be in several of the tables. */
struct op_families op_families_of(struct request *request, const struct op_table *tables, size_t table_count);

#endif
