/* hlo_collectives.h - what a program says of its collectives. */
#ifndef HLO_COLLECTIVES_H
#define HLO_COLLECTIVES_H
#include "base/builder.h"
#include "model/hlo.h"

/* The attributes that say who takes part, as XLA prints them. They are whole, since groups are read from this text. */
void hlo_write_groups(struct builder *out, const Hlo__Instruction *instruction);

/* The collective that an asynchronous op or a custom fusion runs, or NULL. */
const Hlo__Instruction *hlo_wrapped_collective(const struct hlo_program *hlo, const Hlo__Instruction *instruction);
#endif
