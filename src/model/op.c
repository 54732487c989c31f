#include "model/op.h"

#include "base/alloc.h"

const char *cost_basis_name(enum cost_basis basis)
{
    static const char *const names[] = {NULL, "estimate", "computed", "profile"};

    return names[basis];
}

enum precision matmul_precision(int bits, bool is_integer)
{
    if (bits > 16)
        return bits > 32 && !is_integer ? PRECISION_FP64 : PRECISION_FP32;
    if (bits > 8)
        return PRECISION_HALF;
    if (is_integer)
        return PRECISION_INT8;
    return bits > 4 ? PRECISION_FP8 : PRECISION_FP4;
}

struct matmul_sizes matmul_sizes_of(double batch, double m, double n, double k)
{
    const double sizes[] = {batch, m, n, k};

    for (size_t i = 0; i < COUNT(sizes); i++)
        if (!(sizes[i] >= 1 && sizes[i] <= UINT32_MAX))
            return (struct matmul_sizes){0};
    return (struct matmul_sizes){(uint32_t)batch, (uint32_t)m, (uint32_t)n, (uint32_t)k};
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
