/* buffers.h - what memory is for, as far as the names around it tell. Every role from here is an inference. */
#ifndef NAMES_BUFFERS_H
#define NAMES_BUFFERS_H
#include "base/arena.h"
#include "model/op.h"
#include "model/records.h"

extern const char *const buffer_role_names[BUFFER_ROLES];

/* A frame's claim on what is allocated under it. Of a stack's frames, the highest claim stands. */
struct role_claim {
    int strength; /* 0 for none */
    enum buffer_role role;
};

struct role_claim role_of_frame(const char *file, const char *function);
/* The same, of an event of a PyTorch trace. */
struct role_claim role_of_event(const char *name);

/* Of the recorder, the allocator, the interpreter or a kernel's launcher. */
bool frame_is_native(const char *file);
/* It only passes a call on, and stands between every two frames of a model. */
bool frame_is_plumbing(const char *file, const char *function);
/* "MmBackward0" of that node's apply(); empty for any other function. */
struct slice autograd_node_of(const char *function);

/* "model.py:41 forward", for the frame of a stack that is the user's. NULL for an empty stack. */
const char *stack_owner(const char *stack, struct arena *arena);

/* By the Python path that JAX names it after, such as "state.opt_state[0].mu['embed']". */
enum buffer_role role_of_argument(const char *path, bool is_donated);
/* By the scopes of the op that makes it. */
enum buffer_role role_of_temporary(const char *provenance, bool has_parameters_shape);

/* Of a stack, a provenance or an argument's path. */
bool tells_of_logits(const char *text);
bool tells_of_vocabulary(const char *path);

#endif
