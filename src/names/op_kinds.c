#include "names/op_kinds.h"

#include "base/text.h"

/* In HLO, and inside the name of an NCCL or RCCL kernel or of a TensorFlow op. Longer names come first. */
static const char *const kinds[][2] = {
    {"all-reduce-scatter", NULL},        {"all-reduce", "AllReduce"},           {"all-gather", "AllGather"},
    {"reduce-scatter", "ReduceScatter"}, {"ragged-all-to-all", NULL},           {"all-to-all", "AllToAll"},
    {"collective-permute", "SendRecv"},  {"collective-broadcast", "Broadcast"},
};

static const char *library_kind(const char *name)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (kinds[i][1] && strstr(name, kinds[i][1]))
            return kinds[i][0];
    return "collective";
}

bool is_collective_kernel(const char *name)
{
    return starts_with(name, "nccl") || starts_with(name, "rccl") || starts_with(name, "void nccl") ||
           starts_with(name, "void rccl") || starts_with(name, "mscclKernel");
}

static bool talks_to_host(const struct op *op)
{
    return starts_with(op->category, "host ") || strstr(op->expression, "is_host_transfer=true");
}

const char *collective_kind(const struct op *op)
{
    bool goes_by_name = is_one_of(op->category, "unknown async-start async-done") && *op->program;

    for (size_t i = 0; i < COUNT(kinds); i++)
        if (starts_with(op->category, kinds[i][0]) || (goes_by_name && starts_with(op->name, kinds[i][0])))
            return i ? kinds[i][0] : "reduce-scatter";
    if (is_one_of(op->category, "send send-done recv recv-done") && !talks_to_host(op))
        return *op->category == 's' ? "send" : "recv";
    if (is_collective_kernel(op->name) || is_collective_kernel(base_name(op->name)))
        return library_kind(op->name);
    return NULL;
}

bool op_is_container(const struct op *op)
{
    return is_one_of(op->category, "while call conditional") || equals(op->category, "megacore fusion");
}

enum step_part work_part(const struct label *label, const struct op *op)
{
    if (label->copy)
        return STEP_TRANSFER;
    if (!op)
        return STEP_COMPUTE;
    if (collective_kind(op) || is_collective_kernel(label->name))
        return STEP_COLLECTIVE;
    if (strstr(op->category, "infeed"))
        return STEP_INPUT;
    return strstr(op->category, "outfeed") || talks_to_host(op) ? STEP_TRANSFER : STEP_COMPUTE;
}
