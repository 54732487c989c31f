/* op_times.h - one device's events, reduced to the time and runs of each op. */
#ifndef OP_TIMES_H
#define OP_TIMES_H
#include "analysis/device/op_meter.h"

/* Takes the first four members and sets the rest. */
void device_times_measure(struct device_times *device, const struct progress *progress);
#endif
