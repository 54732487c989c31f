/* device_time.h - where each moment of one device goes. On a host with no device, the host's ops stand for one. */
#ifndef DEVICE_TIME_H
#define DEVICE_TIME_H
#include "model/host.h"
#include "model/spans.h"

struct device_time {
    struct range span;              /* from its first op to its last */
    struct spans parts[STEP_PARTS]; /* no moment is in two. Compute and other are left empty, and are what remains */
    struct spans inferred_input, to_device; /* of the input, and of the transfer */
    struct spans stalls;                    /* in which it runs an op that is not compute, and none that is */
    struct spans waits;                     /* in which it is idle and has nothing queued */
    struct spans untraced;                  /* those in which no launching thread is seen to do anything */
    struct spans after_sync;                /* the waits that began while the host was waiting for it */
    const struct track *busy;               /* NULL on a host, which has these instead: */
    struct spans host_busy;
};

/* Built when first asked for, so call this from a job. */
const struct device_time *device_time(const struct host *host, const struct process *process);

/* Only the collectives that no compute hides, which need nothing of the host. The caller frees the items. */
struct spans exposed_collectives(const struct host *host, const struct process *process);

int64_t device_busy_ps(const struct device_time *time, struct range within);
/* Waiting for a feed or a copy is not being on duty. */
int64_t device_on_duty_ps(const struct device_time *time, struct range within);
/* The parts add up to the length of the range. */
void device_time_split(const struct device_time *time, struct range within, int64_t parts_ps[STEP_PARTS]);

/* The work_part() of each label. Call it from a job. */
const uint8_t *work_parts_by_label(const struct host *host);

#endif
