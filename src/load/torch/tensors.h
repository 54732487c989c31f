/* tensors.h - the arguments of a call to one of PyTorch's operators, as its profiler records them. What was not
 * recorded is NAN, which spreads to any cost that needs it. */
#ifndef TORCH_TENSORS_H
#define TORCH_TENSORS_H
#include "base/arena.h"
#include "model/op.h"

enum { MOST_RANK = 8 };

/* In the order of promotion. */
enum type_kind { KIND_NONE, KIND_BOOL, KIND_INTEGER, KIND_REAL };

struct torch_type {
    const char *name; /* HLO's; NULL if unknown */
    enum type_kind kind;
    int bits;
};

struct tensor {
    double sizes[MOST_RANK];
    size_t rank; /* 0 for a scalar, None, or what is no tensor */
    struct torch_type type;
    double repeats; /* how often a stride of 0 repeats each element that is stored */
};

/* JSON arrays with an entry for each argument; NULL if they were not recorded. */
struct torch_inputs {
    const char *dimensions, *types, *values, *strides;
};

struct torch_arguments {
    struct json_t *dimensions, *types, *values, *strides;
    size_t count;
};

struct torch_arguments torch_arguments_parse(struct torch_inputs inputs);
void torch_arguments_free(struct torch_arguments *arguments);

struct tensor tensor_at(const struct torch_arguments *arguments, size_t index);
/* A member of a list of tensors, whose types are not recorded. */
struct tensor tensor_in_list(const struct torch_arguments *arguments, size_t index, size_t member);
size_t tensors_in_list(const struct torch_arguments *arguments, size_t index);

/* "" for None, a tensor, or what was not recorded. */
const char *text_at(const struct torch_arguments *arguments, size_t index);
double number_at(const struct torch_arguments *arguments, size_t index);
/* Of a list such as "[2, -1]"; a shorter list repeats its last. */
double number_in_list(const struct torch_arguments *arguments, size_t index, size_t place);
/* The type that the argument names, or else the one given. */
struct torch_type type_at(const struct torch_arguments *arguments, size_t index, struct torch_type otherwise);

/* In any of PyTorch's spellings. Of a list, the first. */
struct torch_type torch_type_named(const char *spelling);
struct torch_type type_promoted(struct torch_type a, struct torch_type b);

double tensor_elements(struct tensor tensor);
/* As stored; 0 for a rank of 0. */
double tensor_bytes(struct tensor tensor);
/* A new tensor of these sizes. */
struct tensor tensor_like(struct tensor tensor, struct torch_type type);
/* "[8,4]" */
const char *tensor_sizes_text(struct tensor tensor, struct arena *arena);

#endif
