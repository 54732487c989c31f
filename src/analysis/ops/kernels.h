/* kernels.h - a row for each GPU kernel and shape of launch, summed over devices and hosts. */
#ifndef KERNELS_H
#define KERNELS_H
#include "analysis/trace/request.h"

struct kernel_table {
    struct kernel_row *rows; /* by total time, descending */
    size_t count;
    const char *note;
};

struct kernel_table kernels_compute(struct request *request);
/* Only sums, in no order. */
struct kernel_table kernels_of_device(struct request *request, const struct host *host, const struct process *process);

#endif
