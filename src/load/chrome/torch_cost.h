/* torch_cost.h - the FLOPs and bytes of PyTorch's matmuls, convolutions and attention, from their recorded inputs. */
#ifndef TORCH_COST_H
#define TORCH_COST_H
#include "base/arena.h"
#include "model/op.h"

/* JSON arrays with an entry for each argument; NULL if they were not recorded. */
struct torch_inputs {
    const char *dimensions, *types, *values;
};

bool torch_has_cost(struct slice name);
/* Sets the op's cost and shape if they can be known. Returns its tensors' shapes, such as " [8,4]x[4,2]", or "". */
const char *torch_cost(const char *name, struct torch_inputs inputs, struct op *op, struct arena *arena);

/* HLO's name for a type in any of PyTorch's spellings, or for the first of a list of them; NULL if unknown. */
const char *torch_type_name(const char *type);
/* Of the first tensor of a list; NAN if unknown. */
double torch_first_elements(const char *dimensions);

#endif
