/* hlo_text.h - an instruction as XLA prints it, less its metadata and backend configuration. */
#ifndef HLO_TEXT_H
#define HLO_TEXT_H
#include "model/hlo.h"

/* "%add.1 = f32[8]{0} add(%x, %y)" */
const char *hlo_text(const struct hlo_program *hlo, const Hlo__Instruction *instruction, struct arena *arena);
#endif
