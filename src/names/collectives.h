/* collectives.h - the kinds of communication among devices, by the names that HLO and each library have for them. */
#ifndef NAMES_COLLECTIVES_H
#define NAMES_COLLECTIVES_H
#include "base/arena.h"
#include "model/op.h"

/* Each of these is COLLECTIVE_NONE for what does not communicate. */
enum collective_kind collective_of_op(const struct op *op, bool talks_to_host);
enum collective_kind collective_of_kernel(const char *name);
/* "_allgather_base", "nccl:all_gather" and "allgather_into_tensor_coalesced" are all the same. */
enum collective_kind collective_of_call(const char *name);
/* Its input's shape may be all that tells a collective's size. */
bool call_may_size_collective(struct slice name);
/* For its -start and -done ops too. */
enum collective_kind collective_of_opcode(const char *opcode);

/* NCCL's kernels, or a fork's. They run a process group's collectives. */
bool kernel_is_nccl(const char *name);
/* PHASE_WHOLE unless it is one of the two fusions that a TPU makes of an asynchronous collective. */
enum op_phase fused_collective_phase(const struct op *op);

/* What the op's text says, given its phase. */
const struct collective_facts *collective_facts_of(const struct op *op, enum collective_kind kind, struct arena *arena);

/* As HLO has it: "all-reduce". */
const char *collective_name(enum collective_kind kind);
/* No device can finish it before all have come. */
bool collective_ends_together(enum collective_kind kind);
/* All devices of a group take part, so any of them can be late at it. */
bool collective_joins_group(enum collective_kind kind);
/* Bus bandwidth over bytes a second, as NCCL's tests define it, so that it can be held against a link's. */
double collective_bus_factor(enum collective_kind kind, double ranks);

#endif
