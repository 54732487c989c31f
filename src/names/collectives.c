#include "names/collectives.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/tiling.h"
#include "names/comm_kernels.h"
#include "names/expressions.h"
#include "names/fits.h"
#include "names/replica_groups.h"

/* Tried in the order of the enum. A call's name is tried without its underscores. */
/* clang-format off */
static const struct {
    const char *name, *opcodes, *kernels, *calls;
    int trips; /* of each byte around the ring; 0 where bus bandwidth is plain bandwidth */
    bool ends_together;
} kinds[COLLECTIVE_KINDS] = {
    [COLLECTIVE_REDUCE_SCATTER]    = {"reduce-scatter",       "reduce-scatter*|all-reduce-scatter*", "*ReduceScatter*", "*reducescatter*", 1, true},
    [COLLECTIVE_ALL_REDUCE]        = {"all-reduce",           "all-reduce*",                         "*AllReduce*",     "*allreduce*",     2, true},
    [COLLECTIVE_ALL_GATHER]        = {"all-gather",           "all-gather*",                         "*AllGather*",     "*allgather*",     1, true},
    [COLLECTIVE_ALL_TO_ALL]        = {"all-to-all",           "all-to-all*",                         "*AllToAll*",      "*alltoall*",      1, false},
    [COLLECTIVE_RAGGED_ALL_TO_ALL] = {"ragged-all-to-all",    "ragged-all-to-all*",                  NULL,              NULL,              0, false},
    [COLLECTIVE_PERMUTE]           = {"collective-permute",   "collective-permute*",                 "*SendRecv*",      NULL,              0, false},
    [COLLECTIVE_BROADCAST]         = {"collective-broadcast", "collective-broadcast*",               "*Broadcast*",     "*broadcast*",     0, false},
    [COLLECTIVE_SEND]              = {"send",                 "send|send-done",                      NULL,              "*send*",          0, false},
    [COLLECTIVE_RECV]              = {"recv",                 "recv|recv-done",                      NULL,              "*recv*",          0, false},
    [COLLECTIVE_CHANNEL]           = {.name = "send/recv"},
    [COLLECTIVE_OTHER]             = {.name = "collective", .opcodes = "collective"},
};

/* clang-format on */

/* The TPU's fusions that start a collective and wait for it. The two have the same number. */
#define FUSED_START "async-collective-start"
#define FUSED_DONE "async-collective-done"

enum collective_kind collective_of_opcode(const char *opcode)
{
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
        if (name_fits(opcode, kinds[kind].opcodes))
            return kind;
    return COLLECTIVE_NONE;
}

bool kernel_is_nccl(const char *name)
{
    return name_fits(name, "nccl*|void nccl*|rccl*|void rccl*|mscclKernel*");
}

/* The whole name may start with that of a TensorFlow op, such as "NcclAllReduce/". */
static enum collective_kind kind_of_kernel(const char *kernel, const char *whole_name)
{
    if (!kernel_is_nccl(kernel))
        return library_kernel_kind(kernel);
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
        if (name_fits(whole_name, kinds[kind].kernels))
            return kind;
    return COLLECTIVE_OTHER;
}

enum collective_kind collective_of_kernel(const char *name)
{
    return kind_of_kernel(name, name);
}

enum collective_kind collective_of_call(const char *name)
{
    char plain[64] = "";

    for (size_t length = 0; *name && length + 1 < sizeof plain; name++)
        if (*name != '_')
            plain[length++] = *name;
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
        if (name_fits(plain, kinds[kind].calls))
            return kind;
    return COLLECTIVE_NONE;
}

bool call_may_size_collective(struct slice name)
{
    static const char *const prefixes[] = {"nccl:", "rccl:", "xccl:", "gloo:", "symm_mem::"};

    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (name.length > strlen(prefixes[i]) && !memcmp(name.start, prefixes[i], strlen(prefixes[i])))
            return true;
    return false;
}

/* Up to a comma or space, or the end of what it stands in. A tuple and a layout have those inside. */
static size_t shape_length(const char *shape)
{
    size_t length = 0;

    for (int depth = 0; shape[length] && (depth || !strchr(", )", shape[length])); length++)
        depth += (strchr("([{", shape[length]) != NULL) - (strchr(")]}", shape[length]) != NULL);
    return length;
}

/* NAN if the text does not start with a shape. */
static double bytes_at(const char *shape)
{
    struct arena scratch = {0};
    double bytes = tiled_size(arena_text(&scratch, shape, shape_length(shape))).bytes;

    arena_free(&scratch);
    return bytes > 0 ? bytes : NAN;
}

static const char *opcode_in(const char *expression)
{
    const char *result = hlo_definition(expression), *end = result + shape_length(result);

    return end + (*end == ' ');
}

struct sizes {
    double in, out;
};

/* The result of a start begins with its input and its output. */
static struct sizes sizes_in_start(const struct op *op)
{
    const char *result = *op->shape ? op->shape : hlo_definition(op->expression);
    const char *second = *result == '(' ? result + 1 + shape_length(result + 1) : "";

    if (*second != ',')
        return (struct sizes){NAN, bytes_at(result)};
    return (struct sizes){bytes_at(result + 1), bytes_at(second + strspn(second, ", "))};
}

enum op_phase fused_collective_phase(const struct op *op)
{
    if (!*op->program || !name_fits(op->category, "custom fusion|unknown"))
        return PHASE_WHOLE;
    return starts_with(op->name, FUSED_START)  ? PHASE_START
           : starts_with(op->name, FUSED_DONE) ? PHASE_DONE
                                               : PHASE_WHOLE;
}

/* Its text does not name the kind, but only a gather makes more than it takes, and only a scatter less. */
static enum collective_kind kind_of_fusion(const struct op *op)
{
    struct sizes sizes = fused_collective_phase(op) == PHASE_START ? sizes_in_start(op) : (struct sizes){NAN, NAN};

    return sizes.out > sizes.in   ? COLLECTIVE_ALL_GATHER
           : sizes.out < sizes.in ? COLLECTIVE_REDUCE_SCATTER
                                  : COLLECTIVE_OTHER;
}

/* JAX names an instruction after its primitive, and a Pallas kernel after its function. One that also multiplies is
 * compute that hides its own communication. */
static enum collective_kind kind_in_jax_name(const char *name)
{
    enum collective_kind kind =
        name_fits(name, "*matmul*|*gemm*|*attention*") ? COLLECTIVE_NONE : collective_of_call(name);

    return kinds[kind].trips                            ? kind
           : name_fits(name, "psum.*|psum_invariant.*") ? COLLECTIVE_ALL_REDUCE
                                                        : COLLECTIVE_NONE;
}

enum collective_kind collective_of_op(const struct op *op, bool talks_to_host)
{
    /* An instruction's name is a weak sign, taken only where its category and opcode say nothing. */
    bool is_vague = *op->program && name_fits(op->category, "unknown|async-start|async-done");
    enum collective_kind kind = collective_of_opcode(is_vague ? opcode_in(op->expression) : op->category);

    if (fused_collective_phase(op))
        return kind_of_fusion(op);
    if (!kind && is_vague)
        kind = collective_of_opcode(op->name);
    if (!kind && *op->program && (is_vague || equals(op->category, "custom-call")))
        kind = kind_in_jax_name(op->name);
    if ((kind == COLLECTIVE_SEND || kind == COLLECTIVE_RECV) && (talks_to_host || is_vague))
        kind = COLLECTIVE_NONE;
    if (!kind)
        kind = collective_of_kernel(op->name);
    return kind || !strchr(op->name, '/') ? kind : kind_of_kernel(base_name(op->name), op->name);
}

/* A -done op goes by the name of its operand, the -start. */
static const char *started_as(const struct op *op, struct arena *arena)
{
    const char *call = strstr(op->expression, "-done("), *operand = call ? strchr(call, '%') : NULL;

    if (fused_collective_phase(op) == PHASE_DONE)
        return arena_printf(arena, FUSED_START "%s", op->name + strlen(FUSED_DONE));
    return op->phase == PHASE_DONE && operand ? arena_text(arena, operand + 1, strcspn(operand + 1, ",) ")) : op->name;
}

static struct sizes sizes_of(const struct op *op, enum collective_kind kind)
{
    const char *operands = strchr(opcode_in(op->expression), '(');
    bool is_fused_scatter = kind == COLLECTIVE_REDUCE_SCATTER && operands && ends_with(op->category, "fusion");

    /* XLA's own all-reduce-start is alone in giving only its output. */
    if (op->phase == PHASE_START && !equals(op->category, "all-reduce-start"))
        return sizes_in_start(op);
    return (struct sizes){is_fused_scatter ? bytes_at(operands + 1) : NAN,
                          bytes_at(*op->shape ? op->shape : hlo_definition(op->expression))};
}

const struct collective_facts *collective_facts_of(const struct op *op, enum collective_kind kind, struct arena *arena)
{
    struct collective_facts *facts = arena_new(arena, struct collective_facts, 1);
    const char *channel = strstr(op->expression, "channel_id=");
    struct sizes sizes = sizes_of(op, kind);
    double bytes = fmax(sizes.in, sizes.out), ranks = bytes / fmin(sizes.in, sizes.out);

    facts->kind = kind;
    facts->name = started_as(op, arena);
    facts->channel = channel ? strtoll(channel + strlen("channel_id="), NULL, 10) : UNKNOWN;
    facts->groups = replica_groups_of(op->expression, arena);
    /* These opcodes have no use_global_device_ids. */
    if (channel && !kinds[kind].ends_together)
        facts->groups.ids = IDS_OF_PARTITIONS;
    /* A fusion's text lacks its groups, which is not to say that all devices are in one. */
    if (!facts->groups.text && name_fits(op->category, "*fusion*|async*|custom-call"))
        facts->groups.count = UNKNOWN;
    if (facts->groups.size == UNKNOWN && ranks > 1 && ranks == floor(ranks) && kinds[kind].ends_together)
        facts->groups.size = round_capped(ranks);
    if (kind == COLLECTIVE_REDUCE_SCATTER && !(sizes.in > sizes.out))
        bytes = facts->groups.size > 0 ? sizes.out * (double)facts->groups.size : NAN;
    facts->bytes = bytes > 0 ? round_capped(bytes) : UNKNOWN;
    return facts;
}

const char *collective_name(enum collective_kind kind)
{
    return kinds[kind].name;
}

bool collective_ends_together(enum collective_kind kind)
{
    return kinds[kind].ends_together;
}

bool collective_joins_group(enum collective_kind kind)
{
    return kind != COLLECTIVE_PERMUTE && kind != COLLECTIVE_SEND && kind != COLLECTIVE_RECV &&
           kind != COLLECTIVE_CHANNEL;
}

double collective_bus_factor(enum collective_kind kind, double ranks)
{
    return kinds[kind].trips ? kinds[kind].trips * (ranks - 1) / ranks : 1;
}
