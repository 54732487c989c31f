/* operators.h - the FLOPs and bytes of PyTorch's operators, and of those of its serving libraries, from their recorded
 * inputs. Nothing here knows which format recorded them. doc/figures.md has the rules. */
#ifndef TORCH_OPERATORS_H
#define TORCH_OPERATORS_H
#include "load/torch/rules.h"
#include "names/serving.h"

/* Whether its inputs can give it a cost. Fast, and for any thread. */
bool torch_has_cost(struct slice name);
/* Whether the work of the operators inside it is its own, as that of a copy inside a matmul is. */
bool torch_owns_all(struct slice name);

struct torch_facts {
    struct cost cost;
    const char *shape;            /* of its result, or "" */
    const char *operands;         /* " [8,4]x[4,2]", or "" */
    struct paged_attention paged; /* zeroed for any other operator */
};

/* The kernel is the first that the call launched, or NULL if it ran on the CPU. */
struct torch_facts torch_facts_of(const char *name, struct torch_inputs inputs, const char *kernel,
                                  struct arena *arena);

/* Of one run in a step with these lengths. A sliding window does not show, so it is an upper bound. */
struct cost paged_attention_cost(const struct paged_attention *attention, const struct serving_step *step);

/* HLO's name for a type in any of PyTorch's spellings, or for the first of a list of them; NULL if unknown. */
const char *torch_type_name(const char *type);
/* Of the first tensor of a list; NAN if unknown. */
double torch_first_elements(const char *dimensions);

#endif
