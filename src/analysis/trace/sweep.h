/* sweep.h - one pass over a device's ops, for what they alone say of where its time goes. */
#ifndef SWEEP_H
#define SWEEP_H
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
    struct spans short_gaps;  /* of the others, those as short as the host's way from one launch to the next */
    const struct track *busy; /* NULL on a host, which has these instead: */
    struct spans host_busy;
    int64_t stored_duty_ps; /* all that a summary has beside the span */
};

/* Leaves the waits unexplained, and finds them only if it minds gaps. End with device_time_adopt(). */
struct device_time sweep_device(const struct host *host, const struct process *process, bool minds_gaps);
void device_time_adopt(struct device_time *time, struct arena *arena);

/* Only the collectives that no compute hides, which need nothing of the host. The caller frees the items. */
struct spans exposed_collectives(const struct host *host, const struct process *process);

/* The work_part() of each label. Call it from a job. */
const uint8_t *work_parts_by_label(const struct host *host);

#endif
