/* op_facts.h - what a program's HLO says about the ops that events only name. These decode HLO: call them from a job.
 */
#ifndef OP_FACTS_H
#define OP_FACTS_H
#include "base/idmap.h"
#include "model/hlo.h"

/* Names an op on any host. */
struct op_key {
    uint64_t program_hash, name_hash;
};

static inline struct op_key op_key_of(const struct op *op)
{
    return (struct op_key){hash_text(op->program), hash_text(op->name)};
}

/* The same in one word. */
static inline uint64_t op_hash(const struct op *op)
{
    return hash_mix(hash_text(op->program), hash_text(op->name));
}

/* The host's ops, in the same order, with all that can be known filled in. */
const struct op *host_ops(const struct host *host);

/* The same without waiting: NULL until a job has asked for them. */
const struct op *host_ops_peek(const struct host *host);

/* Whether FLOPs with no bytes on its events count the kernel's text, a loop's body once, and not the work done. So it
 * is with a Pallas kernel that declares no cost. */
bool op_counts_its_text(const struct op *op);

/* An op with no program and no cost. */
struct op op_from_instruction(const struct hlo_program *hlo, const Hlo__Instruction *instruction, struct arena *arena);

/* Those that the profile lists, or else the instructions of its fused computation. */
const struct op *op_fused(const struct host *host, const struct op *op, size_t *count, struct arena *arena);
#endif
