/* kernel_classes.h - an op whose own name says little has the class of the kernels that take most of its time. */
#ifndef KERNEL_CLASSES_H
#define KERNEL_CLASSES_H
#include "model/host.h"

/* For host_finish(), once the ops are classified. It reads events only if some op's kernels disagree. */
void class_ops_by_kernels(struct host *host);

#endif
