/* op_path.h - the groups that an op stands under in each grouping of the tree, outermost first. */
#ifndef OP_PATH_H
#define OP_PATH_H
#include "base/intern.h"
#include "model/op.h"
#include "model/scope.h"

enum { LONGEST_OP_PATH = 64 };

struct op_path {
    struct slice parts[LONGEST_OP_PATH];
    size_t count;
    bool starts_with_program;
};

/* Scopes that differ only in their numbers. */
struct family {
    int64_t lowest, highest;
    bool has_inner_scopes;
    const char *name;
};

/* What all the ops together say about the model's scopes. Starts zeroed; learn every op before asking for a path. */
struct model_terms {
    bool has_programs;
    struct intern stems; /* "layer", of "layer12"; in step with families */
    VEC(struct family) families;
    struct intern differentiated; /* the outermost scopes that have a gradient */
};

void model_terms_learn(struct model_terms *terms, const struct op *op);
void model_terms_free(struct model_terms *terms);
/* "layer12": the outermost of its scopes that is one of a model's layers. False if none is. */
bool op_layer(const struct model_terms *terms, const struct op *op, struct slice *layer);
struct op_path op_path(struct model_terms *terms, const struct op *op, enum grouping grouping, struct arena *arena);
#endif
