/* scopes.h - what a provenance says: the framework's op, the scopes around it, and the pass that it belongs to. */
#ifndef NAMES_SCOPES_H
#define NAMES_SCOPES_H
#include "model/op.h"

/* What a framework op string such as "dense/MatMul:MatMul" says. The slices point into it, or at constants. */
struct framework_op {
    enum { FRAMEWORK_UNKNOWN, FRAMEWORK_COPY, FRAMEWORK_DATASET, FRAMEWORK_TENSORFLOW, FRAMEWORK_JAX } kind;
    struct slice name, type;
};

struct framework_op framework_op_parse(const char *text);

/* Takes the next non-empty part off a path whose parts are separated by "/" outside brackets. */
bool path_next(struct slice *path, struct slice *part);

/* "jvp(layer3)" of "transpose(jvp(layer3))". False if the scope is none of JAX's transforms. */
bool scope_unwrap(struct slice scope, struct slice *inside);
/* The framework added it, not the model's author. */
bool scope_is_plumbing(struct slice scope, bool is_outermost);
/* Of a scope less its number. */
bool scope_is_layer(const char *stem);

/* TensorFlow does not mark its forward pass, but names the backward one after it. */
enum pass { PASS_UNMARKED, PASS_FORWARD, PASS_BACKWARD, PASS_RECOMPUTATION };

enum pass marked_pass(const struct op *op);
/* The scope after "gradient_tape/" or "gradients/"; the one before is the optimizer's. */
bool differentiated_scope(const char *provenance, struct slice *scope);

/* A PyTorch operator is its own category, and the last of its scopes. */
bool op_is_operator(const struct op *op);

/* Of names that "::" joins, outermost first: sets the first, and returns the rest or NULL. */
const char *chain_next(const char *chain, struct slice *first);
const char *chain_last(const char *chain);

#endif
