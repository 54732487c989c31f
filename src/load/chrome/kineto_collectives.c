/* An NCCL or RCCL kernel, or a call of Gloo, as the op that HLO would have for it. */
#include <inttypes.h>

#include "load/chrome/kineto.h"
#include "load/torch/operators.h"
#include "names/collectives.h"

enum { FARTHEST_CALL = 16 };

static int64_t number_in(const struct kineto *kineto, const struct record *record, const char *key)
{
    const char *value = record ? record_detail(kineto->trace, record, key) : NULL;

    return value ? json_whole(slice_of(value)) : UNKNOWN;
}

/* Recent kernels carry the figures; before that an operator around the launch did, or only an annotation's shapes. */
static void find_calls(const struct kineto *kineto, uint32_t launch, const struct record **described,
                       const struct record **annotation)
{
    for (int depth = 0; launch != NONE && depth < FARTHEST_CALL; launch = kineto->trace->parents[launch], depth++) {
        const struct record *record = kineto_record(kineto, launch);

        if (!*described && record_detail(kineto->trace, record, "Collective name"))
            *described = record;
        if (!*annotation &&
            (starts_with(kineto_name(kineto, launch), "nccl:") || starts_with(kineto_name(kineto, launch), "rccl:")))
            *annotation = record;
    }
}

bool kineto_describe_collective(const struct kineto *kineto, uint32_t index, uint32_t launch, struct op *op,
                                struct arena *arena)
{
    const struct trace *trace = kineto->trace;
    const struct record *kernel = kineto_record(kineto, index), *annotation = NULL;
    const struct record *described = record_detail(trace, kernel, "Collective name") ? kernel : NULL;

    if (starts_with(kineto_name(kineto, index), "gloo:"))
        annotation = kernel;
    else if (!collective_of_kernel(kineto_name(kineto, index)))
        return false;
    find_calls(kineto, launch, &described, &annotation);

    enum collective_kind kind = collective_of_call(described    ? record_detail(trace, described, "Collective name")
                                                   : annotation ? trace_text(trace, annotation->name)
                                                                : "");
    const char *group = described ? record_detail(trace, described, "Process Group Name") : NULL;
    const char *type = described ? record_detail(trace, described, "dtype") : NULL;
    int64_t ranks = described ? number_in(kineto, described, "Group size") : trace->world_size;
    double elements = described ? (double)number_in(kineto, described, "Out msg nelems") : NAN;

    kind = kind ? kind : collective_of_kernel(kineto_name(kineto, index));
    if (!kind)
        return false;
    op->category = collective_name(kind);
    if (!described && annotation) {
        type = record_detail(trace, annotation, "Input type");
        elements = torch_first_elements(record_detail(trace, annotation, "Input Dims"));
        if (kind == COLLECTIVE_ALL_GATHER)
            elements *= ranks > 0 ? (double)ranks : NAN;
        else if (kind == COLLECTIVE_REDUCE_SCATTER)
            elements *= ranks > 0 ? 1 / (double)ranks : NAN;
    }
    if (elements >= 0 && torch_type_name(type))
        op->shape = arena_printf(arena, "%s[%.0f]", torch_type_name(type), elements);
    if (ranks > 0)
        op->expression = arena_printf(arena, "replica_groups=[1,%" PRId64 "]", ranks);
    op->name = arena_printf(arena, "%s%s%s%s%s", op->category, *op->shape ? " " : "", op->shape,
                            group ? " in group " : "", group ? group : "");
    return true;
}
