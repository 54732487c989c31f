/* device_time.h - where each moment of one device goes. On a host with no device, the host's ops stand for one. */
#ifndef DEVICE_TIME_H
#define DEVICE_TIME_H
#include "analysis/trace/sweep.h"

/* Built when first asked for, so call this from a job. */
const struct device_time *device_time(const struct host *host, const struct process *process);

int64_t device_busy_ps(const struct device_time *time, struct range within);
/* Waiting for a feed or a copy is not being on duty. Of a summary, ask only for the whole span. */
int64_t device_on_duty_ps(const struct device_time *time, struct range within);
/* The parts add up to the length of the range. */
void device_time_split(const struct device_time *time, struct range within, int64_t parts_ps[STEP_PARTS]);

#endif
