/* peaks.h - what an op is judged against: the options, else the profile, else the table of chips. */
#ifndef PEAKS_H
#define PEAKS_H
#include "model/host.h"
#include "model/scope.h"

struct peaks peaks_for(const struct scope *scope, const struct process *process, const struct op *op);

/* ROCm's tracer reports half of what HBM3 carries. The vendor's figure then stands. */
bool bus_bandwidth_is_wrong(const struct process *process);
#endif
