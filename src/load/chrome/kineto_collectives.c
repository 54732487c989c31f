/* A kernel that communicates, or a call of Gloo, as the op that HLO would have for it. */
#include <inttypes.h>

#include "load/chrome/kineto.h"
#include "load/torch/operators.h"
#include "names/collectives.h"
#include "names/comm_kernels.h"
#include "names/fits.h"
#include "names/replica_groups.h"

enum { FARTHEST_CALL = 16 };

static int64_t number_in(const struct kineto *kineto, const struct record *record, const char *key)
{
    const char *value = record ? record_detail(kineto->trace, record, key) : NULL;

    return value ? json_whole(slice_of(value)) : UNKNOWN;
}

struct calls {
    const struct record *described; /* has a "Collective name", and the figures */
    const struct record *shaped;    /* has only its inputs' shapes */
    bool communicates;              /* whatever the kernel is called */
};

static bool is_described(const struct trace *trace, const struct record *record)
{
    const char *name = record_detail(trace, record, "Collective name");

    return name && !equals(name, "wait");
}

static enum collective_kind kind_by_name(struct kineto *kineto, uint32_t index)
{
    uint32_t name = kineto_record(kineto, index)->name;

    if (idmap_get(&kineto->collective_by_name, name) == NONE)
        idmap_put(&kineto->collective_by_name, name, collective_of_kernel(kineto_name(kineto, index)));
    return idmap_get(&kineto->collective_by_name, name);
}

/* Most kernels are ruled out by this, without a look at the calls further out. */
static bool operator_may_communicate(const struct kineto *kineto, uint32_t launch)
{
    for (int depth = 0; launch != NONE && depth < FARTHEST_CALL; launch = kineto->trace->parents[launch], depth++) {
        const struct record *record = kineto_record(kineto, launch);

        if (is_described(kineto->trace, record) || starts_with(kineto_name(kineto, launch), "symm_mem::"))
            return true;
        if (record->category == CATEGORY_OPERATOR)
            break;
    }
    return false;
}

/* Recent kernels carry the figures; before that an operator around the launch did, or only an annotation's shapes. */
static struct calls find_calls(const struct kineto *kineto, uint32_t index, uint32_t launch)
{
    const struct trace *trace = kineto->trace;
    const struct record *kernel = kineto_record(kineto, index);
    struct calls calls = {is_described(trace, kernel) ? kernel : NULL,
                          starts_with(kineto_name(kineto, index), "gloo:") ? kernel : NULL, false};
    /* An operator further out, such as one that flattens its tensors first, launches other work too. */
    bool is_direct = true;

    for (int depth = 0; launch != NONE && depth < FARTHEST_CALL; launch = trace->parents[launch], depth++) {
        const struct record *record = kineto_record(kineto, launch);
        const char *name = kineto_name(kineto, launch);
        bool is_symmetric = starts_with(name, "symm_mem::") && collective_of_call(name);

        if (!calls.described && is_described(trace, record))
            calls.described = record;
        if (!calls.shaped && (is_symmetric || name_fits(name, "nccl:*|rccl:*|xccl:*")))
            calls.shaped = record;
        calls.communicates |= is_direct && (calls.described == record || (is_symmetric && !strstr(name, "matmul")));
        is_direct &= record->category != CATEGORY_OPERATOR;
    }
    calls.communicates &= kernel->category != CATEGORY_COPY && kernel->category != CATEGORY_FILL;
    return calls;
}

/* Of the result, as HLO has it; "" if unknown. */
static const char *shape_of(const struct kineto *kineto, struct calls calls, enum collective_kind kind, int64_t ranks,
                            struct arena *arena)
{
    const char *type = NULL;
    double elements = NAN;

    if (calls.described) {
        type = record_detail(kineto->trace, calls.described, "dtype");
        elements = (double)number_in(kineto, calls.described, "Out msg nelems");
    } else if (calls.shaped) {
        type = record_detail(kineto->trace, calls.shaped, "Input type");
        elements = torch_first_elements(record_detail(kineto->trace, calls.shaped, "Input Dims"));
        if (kind == COLLECTIVE_ALL_GATHER)
            elements *= ranks > 0 ? (double)ranks : NAN;
        else if (kind == COLLECTIVE_REDUCE_SCATTER)
            elements *= ranks > 0 ? 1 / (double)ranks : NAN;
    }
    return elements >= 0 && torch_type_name(type) ? arena_printf(arena, "%s[%.0f]", torch_type_name(type), elements)
                                                  : "";
}

bool kineto_describe_collective(struct kineto *kineto, uint32_t index, uint32_t launch, struct op *op,
                                struct arena *arena)
{
    const struct trace *trace = kineto->trace;
    const char *kernel = kineto_name(kineto, index);
    enum collective_kind by_name = kind_by_name(kineto, index);
    bool is_backend = (by_name && kernel_is_nccl(kernel)) || starts_with(kernel, "gloo:");

    if (!by_name && !is_backend && !operator_may_communicate(kineto, launch))
        return false;

    struct calls calls = find_calls(kineto, index, launch);

    if (!by_name && !is_backend && !calls.communicates)
        return false;

    enum collective_kind kind =
        collective_of_call(calls.described ? record_detail(trace, calls.described, "Collective name") : "");

    /* NCCL's own ranges do not say what their sends and receives make up. */
    if (!kind && calls.shaped && (!calls.described || trace->is_nsight))
        kind = collective_of_call(trace_text(trace, calls.shaped->name));

    const char *group = calls.described ? record_detail(trace, calls.described, "Process Group Name") : NULL;
    /* Other libraries mostly serve a part of the job, such as its tensor-parallel ranks, and do not say which.
     * Each sets itself up through a process group, so the list of those may rule a part out. */
    int64_t ranks = calls.described ? number_in(kineto, calls.described, "Group size")
                    : is_backend || trace->world_size == 2 || trace->lists_groups ? trace->world_size
                                                                                  : UNKNOWN;

    kind = kind ? kind : by_name;
    if (!kind)
        return false;
    op->category = op->name = collective_name(kind);
    op->shape = shape_of(kineto, calls, kind, ranks, arena);
    if (ranks > 0)
        op->expression = arena_printf(arena, "replica_groups=[1,%" PRId64 "]", ranks);
    else if (!is_backend && !group)
        op->expression = UNKNOWN_GROUPS;
    if (!is_backend && !calls.described) {
        struct kernel_function function = kernel_function_of(kernel);

        op->name = arena_printf(arena, "%s %s", op->name, function.qualified + function.own);
    }
    op->name = arena_printf(arena, "%s%s%s%s%s", op->name, *op->shape ? " " : "", op->shape, group ? " in group " : "",
                            group ? group : "");
    return true;
}
