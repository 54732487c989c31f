/* functions.h - calls of tf.functions and of compiled JAX and PyTorch functions, and what compiling them cost. */
#ifndef FUNCTIONS_H
#define FUNCTIONS_H
#include "analysis/trace/request.h"

struct function_table {
    struct function_row *rows; /* by the cost of compiling, then by self time */
    size_t count;
    const char *note;
};

struct function_table functions_compute(struct request *request);

#endif
