/* op_kinds.h - which ops compute, which talk to other devices, and which move data. */
#ifndef OP_KINDS_H
#define OP_KINDS_H
#include "model/host.h"

/* "all-reduce", "send" and so on, for their -start and -done ops too; NULL if the op is no collective. */
const char *collective_kind(const struct op *op);
/* One of NCCL or RCCL. */
bool is_collective_kernel(const char *name);
/* A loop or call, whose work is that of the ops inside it. */
bool op_is_container(const struct op *op);
/* Compute, collective, transfer or input. The op is NULL if the event has none. */
enum step_part work_part(const struct label *label, const struct op *op);

#endif
