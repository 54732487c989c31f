/* host_activity.h - what the threads that launch a host's work are doing at each moment. */
#ifndef HOST_ACTIVITY_H
#define HOST_ACTIVITY_H
#include "model/spans.h"
#include "names/calls.h"

struct host_call {
    const struct track *track;
    struct event_ref ref;
    enum activity activity;
};

struct host_activity {
    struct spans doing[ACTIVITY_COUNT]; /* when any of them is; one that waits neither launches nor works */
    VEC(struct host_call) inputs;       /* the outermost calls that wait for input */
    VEC(const struct track *) threads;  /* that launch, or hold step markers */
};

/* Built when first asked for, so call this from a job. */
const struct host_activity *host_activity(const struct host *host);

/* The outermost launch around a compilation, since the tracing that leads up to it has no event of its own; else the
 * compilation itself. */
struct event_ref compiling_call(struct classifier *classifier, const struct track *track, struct event_ref ref);

#endif
