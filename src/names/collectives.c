#include "names/collectives.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/tiling.h"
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
    [COLLECTIVE_OTHER]             = {.name = "collective"},
};

/* The kernels that communicate. Where the kind is COLLECTIVE_OTHER, the rest of the name may tell it. */
static const struct {
    const char *names;
    enum collective_kind kind;
} libraries[] = {
    {"nccl*|void nccl*", COLLECTIVE_OTHER},
    {"rccl*|void rccl*", COLLECTIVE_OTHER},
    {"mscclKernel*",     COLLECTIVE_OTHER},
};
/* clang-format on */

enum collective_kind collective_of_opcode(const char *opcode)
{
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++)
        if (name_fits(opcode, kinds[kind].opcodes))
            return kind;
    return COLLECTIVE_NONE;
}

/* The whole name may start with that of a TensorFlow op, such as "NcclAllReduce/". */
static enum collective_kind kind_of_kernel(const char *kernel, const char *whole_name)
{
    enum collective_kind found = COLLECTIVE_NONE;

    for (size_t i = 0; !found && i < COUNT(libraries); i++)
        if (name_fits(kernel, libraries[i].names))
            found = libraries[i].kind;
    for (enum collective_kind kind = 0; found == COLLECTIVE_OTHER && kind < COLLECTIVE_KINDS; kind++)
        if (name_fits(whole_name, kinds[kind].kernels))
            found = kind;
    return found;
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

enum collective_kind collective_of_op(const struct op *op, bool talks_to_host)
{
    /* An instruction's name is a weak sign, taken only where its category says nothing. */
    bool goes_by_name = *op->program && name_fits(op->category, "unknown|async-start|async-done");
    enum collective_kind kind = collective_of_opcode(goes_by_name ? op->name : op->category);

    if ((kind == COLLECTIVE_SEND || kind == COLLECTIVE_RECV) && (talks_to_host || goes_by_name))
        kind = COLLECTIVE_NONE;
    if (!kind)
        kind = collective_of_kernel(op->name);
    return kind ? kind : kind_of_kernel(base_name(op->name), op->name);
}

/* A -done op goes by the name of its operand, the -start. */
static const char *started_as(const struct op *op, struct arena *arena)
{
    const char *call = strstr(op->expression, "-done("), *operand = call ? strchr(call, '%') : NULL;

    return op->phase == PHASE_DONE && operand ? arena_text(arena, operand + 1, strcspn(operand + 1, ",) ")) : op->name;
}

/* The larger of what goes in and what comes out. The result of most -start ops holds both. */
static int64_t size_of(const struct op *op, enum collective_kind kind, int64_t ranks)
{
    const char *result = hlo_definition(op->expression);
    size_t length =
        *result == '(' && strstr(result, ") ") ? (size_t)(strstr(result, ") ") - result) : strcspn(result, " ");
    struct arena scratch = {0};
    double bytes = tiled_size(*op->shape ? op->shape : arena_text(&scratch, result, length)).bytes;
    double share = ranks > 0 ? 1.0 / (double)ranks : NAN;
    bool holds_both = op->phase == PHASE_START && kind != COLLECTIVE_ALL_REDUCE;

    arena_free(&scratch);
    if (holds_both)
        bytes /= kind == COLLECTIVE_ALL_GATHER || kind == COLLECTIVE_REDUCE_SCATTER ? 1 + share : 2;
    else if (kind == COLLECTIVE_REDUCE_SCATTER)
        bytes /= share;
    return bytes > 0 ? round_capped(bytes) : UNKNOWN;
}

const struct collective_facts *collective_facts_of(const struct op *op, enum collective_kind kind, struct arena *arena)
{
    struct collective_facts *facts = arena_new(arena, struct collective_facts, 1);
    const char *channel = strstr(op->expression, "channel_id=");

    facts->kind = kind;
    facts->name = started_as(op, arena);
    facts->channel = channel ? strtoll(channel + strlen("channel_id="), NULL, 10) : UNKNOWN;
    facts->groups = replica_groups_of(op->expression, arena);
    facts->bytes = size_of(op, kind, facts->groups.size);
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

double collective_bus_factor(enum collective_kind kind, double ranks)
{
    return kinds[kind].trips ? kinds[kind].trips * (ranks - 1) / ranks : 1;
}
