/* op.h - an op is a row of its host's table, which events point to. Text that is not known is "". */
#ifndef OP_H
#define OP_H
#include <stdbool.h>
#include <string.h>

#include "base/number.h"

enum memory { MEMORY_HBM, MEMORY_CMEM, MEMORY_VMEM, MEMORY_COUNT };
enum access { ACCESS_READ, ACCESS_WRITE, ACCESS_COUNT };

/* In the order of the columns of data/chips.tsv. */
enum precision {
    PRECISION_FP64,
    PRECISION_FP32,
    PRECISION_TF32,
    PRECISION_HALF,
    PRECISION_FP8,
    PRECISION_INT8,
    PRECISION_FP4,
    PRECISION_COUNT
};

/* Of a matmul whose wider operand has this type. Narrower integers are computed as int8, and fp6 as fp8. */
enum precision matmul_precision(int bits, bool is_integer);

/* [batch, m, k] x [batch, k, n]. All are 0 if the op is not known to be a matmul. */
struct matmul_sizes {
    uint32_t batch, m, n, k;
};

/* All 0 unless each is a size. */
struct matmul_sizes matmul_sizes_of(double batch, double m, double n, double k);

/* Weakest first. */
enum cost_basis {
    COST_UNKNOWN,
    COST_ESTIMATE, /* what a kernel declares for itself, or a bound */
    COST_COMPUTED, /* by us, from the HLO */
    COST_PROFILE,  /* the compiler's figure, stored in the profile */
};

struct cost {
    double flops;        /* what the arithmetic calls for */
    double scaled_flops; /* the same in the precision that the device's peak is quoted in */
    double bytes;
    double traffic[MEMORY_COUNT][ACCESS_COUNT]; /* need not add up to bytes */
    enum cost_basis basis;

    /* Of one op whose cost we computed. */
    enum precision precision;
    struct matmul_sizes matmul;
};

/* NULL if unknown. */
const char *cost_basis_name(enum cost_basis basis);

/* Adds `times` runs of the cost. */
void cost_add(struct cost *sum, const struct cost *cost, double times);

/* An estimate may be of the arithmetic alone. */
static inline bool cost_lacks_bytes(const struct cost *cost)
{
    return cost->basis == COST_ESTIMATE && cost->bytes == 0;
}

static inline double cost_traffic(const struct cost *cost, enum memory memory)
{
    return cost->traffic[memory][ACCESS_READ] + cost->traffic[memory][ACCESS_WRITE];
}

enum op_role {
    ROLE_COMPUTE,
    ROLE_COLLECTIVE,
    ROLE_TRANSFER, /* to or from the host, or a driver's copy */
    ROLE_INFEED,
    ROLE_CONTAINER,  /* a loop or call, whose work is that of the ops inside it */
    ROLE_PIPELINE,   /* a host's op that makes input, or waits for it */
    ROLE_LAYOUT,     /* only rearranges data */
    ROLE_ASYNC_COPY, /* starts a copy among the device's memories, or waits for it */
    ROLE_ASYNC_CALL, /* the same of any other work */
};

/* What an op or a kernel does. Summaries store these numbers. */
enum op_class {
    CLASS_OTHER,
    CLASS_MATMUL,
    CLASS_ATTENTION,
    CLASS_CONVOLUTION,
    CLASS_NORM,
    CLASS_ELEMENTWISE,
    CLASS_REDUCTION,
    CLASS_EMBEDDING,
    CLASS_ROUTING, /* of tokens to experts */
    CLASS_OPTIMIZER,
    CLASS_COLLECTIVE,
    CLASS_COPY,
    CLASS_UNKNOWN, /* the time that a saved table does not list */
    CLASS_COUNT
};

/* Asynchronous work is two ops. */
enum op_phase { PHASE_WHOLE, PHASE_START, PHASE_DONE };

enum collective_kind {
    COLLECTIVE_NONE,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_ALL_TO_ALL,
    COLLECTIVE_RAGGED_ALL_TO_ALL,
    COLLECTIVE_PERMUTE,
    COLLECTIVE_BROADCAST,
    COLLECTIVE_SEND,
    COLLECTIVE_RECV,
    COLLECTIVE_CHANNEL, /* a send and its recv, taken as one */
    COLLECTIVE_OTHER,
    COLLECTIVE_KINDS
};

/* What the ids in an instruction's groups are; see XLA's collective_ops_utils.h. */
enum group_ids {
    IDS_OF_REPLICAS,       /* within one partition */
    IDS_OF_PARTITIONS,     /* within one replica */
    IDS_OF_WHOLE_REPLICAS, /* each with all its partitions */
    IDS_OF_DEVICES,        /* replica x partitions + partition */
};

struct replica_groups {
    const char *text;    /* NULL if the instruction names none, which means all devices */
    int64_t count, size; /* or UNKNOWN */
    const char *axes;    /* of the mesh, along which a group lies; or NULL */
    bool are_pairs;      /* of a source and its target */
    enum group_ids ids;
};

struct collective_facts {
    enum collective_kind kind;
    const char *name;       /* the op's own, or that of the start that it completes */
    int64_t bytes, channel; /* or UNKNOWN */
    struct replica_groups groups;
};

struct op {
    uint64_t program_id;
    const char *program; /* "name(id)"; "" for an op outside any program, whose id means nothing */
    const char *name, *category;
    const char *provenance; /* a framework op string, such as "jit(f)/layer0/dot_general:" */
    const char *source;     /* "file:line" */
    const char *stack;      /* a line for each frame, innermost first */
    const char *expression, *shape;
    const char *duplicate_of;
    struct cost cost; /* of one run */
    const struct op *children;
    size_t child_count;
    bool provenance_is_loose; /* its instruction has none, so it is the scope that the launch was annotated with */
    bool has_unknown_runs;    /* a saved result gives only its time; its cost is of all runs */
    bool named_only;          /* all but its identity is in its program's HLO */

    /* What op_classify() made of the texts. The ops fused into another keep the defaults. */
    bool is_offload; /* a transfer that parks a buffer in the host's memory, or fetches it back */
    enum op_role role;
    enum op_phase phase;
    enum op_class op_class;                    /* where the texts say little, that of its kernels */
    const struct collective_facts *collective; /* NULL unless that is its role */
};

struct op op_blank(const char *name);

struct slice {
    const char *start;
    size_t length;
};

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

#endif
