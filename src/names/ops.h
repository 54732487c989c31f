/* ops.h - which ops compute, which talk to other devices, and which move data; and what XLA calls its programs. */
#ifndef NAMES_OPS_H
#define NAMES_OPS_H
#include "model/hlo.h"

/* Sets the op's facts from its texts alone, since summaries and exports hold nothing else. They live in the arena. */
void op_classify(struct op *op, struct arena *arena);

/* Compute, collective, transfer or input. */
enum step_part op_part(const struct op *op);
/* The same of an event, whose own name may say more. The op is NULL if it has none. */
enum step_part work_part(const struct label *label, const struct op *op);

/* A kernel that the framework only calls, such as one of Pallas, Triton or a library. */
bool op_is_custom_call(const struct op *op);
bool op_has_category(const struct op *op);
/* No operator or instruction is known to have launched it. */
bool op_is_bare_kernel(const struct op *op);
/* Of an event's argument: it is one of those that its op was read from. */
bool argument_restates_op(const char *name);
/* Of an event's argument: its value is frames, innermost first, that semicolons part. */
bool argument_is_stack(const char *name);

/* The category that XLA's own profiler would give it. */
const char *hlo_category(const Hlo__Instruction *instruction);
bool hlo_is_elementwise(const char *opcode);

/* A program is named "jit_f(12)": its stem, then its id. */
const char *program_stem(const char *program, struct arena *arena);
bool program_id_in_name(const char *name, uint64_t *id);

#endif
