#include "model/op.h"

#include "base/alloc.h"

const char *cost_basis_name(enum cost_basis basis)
{
    static const char *const names[] = {NULL, "estimate", "computed", "profile"};

    return names[basis];
}

void cost_add(struct cost *sum, const struct cost *cost, double times)
{
    if (cost->basis == COST_UNKNOWN)
        return;
    sum->flops += cost->flops * times;
    sum->scaled_flops += cost->scaled_flops * times;
    sum->bytes += cost->bytes * times;
    for (size_t memory = 0; memory < MEMORY_COUNT; memory++)
        for (size_t access = 0; access < ACCESS_COUNT; access++)
            sum->traffic[memory][access] += cost->traffic[memory][access] * times;
    sum->basis = sum->basis == COST_UNKNOWN ? cost->basis : MIN(sum->basis, cost->basis);
}

struct op op_blank(const char *name)
{
    return (struct op){.program = "",
                       .name = name,
                       .category = "unknown",
                       .provenance = "",
                       .source = "",
                       .stack = "",
                       .expression = "",
                       .shape = "",
                       .duplicate_of = ""};
}
