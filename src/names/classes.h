/* classes.h - what an op or a kernel does, in the terms of a model's author: matmul, attention, norm and so on. */
#ifndef NAMES_CLASSES_H
#define NAMES_CLASSES_H
#include "model/op.h"

extern const char *const class_names[CLASS_COUNT];

/* From its texts and its role. Others read op->op_class, which also heeds its kernels. */
enum op_class class_of_op(const struct op *op);
/* Whether an op of this class keeps it whatever kernels it launches, as a convolution does that mostly transposes. */
bool class_is_firm(enum op_class op_class);

/* From the name alone. It costs some microseconds, so ask once for each name or label, never for each event. */
enum op_class class_of_name(const char *kernel);
/* The op that launched a kernel settles what the kernel's name leaves open. It may be NULL. */
enum op_class class_within(enum op_class of_name, const struct op *op);

static inline enum op_class class_of_kernel(const char *name, const struct op *op)
{
    return class_within(class_of_name(name), op);
}

#endif
