/* op_times.h - one device's events, reduced to the time and runs of each op. */
#ifndef OP_TIMES_H
#define OP_TIMES_H
#include "analysis/device/op_meter.h"

/* Takes the first four members and sets the rest. */
void device_times_measure(struct device_times *device, const struct progress *progress);

/* For one of many short ranges: sets only the ops that have self time there, at a cost that does not grow with the
 * host's other ops. zeros has room for all of them, and is left as it was. */
void device_ops_measure(struct device_times *device, struct op_time *zeros, const struct progress *progress);
#endif
