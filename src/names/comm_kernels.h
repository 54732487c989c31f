/* comm_kernels.h - the kernels with which each library communicates, for where no operator says so. */
#ifndef COMM_KERNELS_H
#define COMM_KERNELS_H
#include "model/op.h"

/* COLLECTIVE_NONE for what does not communicate, and for NCCL and its forks. */
enum collective_kind library_kernel_kind(const char *name);

/* A kernel's function and its namespaces, without types, whether or not the name is mangled. */
struct kernel_function {
    char qualified[128];
    size_t own; /* where the function's own name starts in that */
};

struct kernel_function kernel_function_of(const char *name);

#endif
