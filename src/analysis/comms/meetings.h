/* meetings.h - the runs of collectives that several hosts take part in, and what they say of the hosts' clocks. */
#ifndef MEETINGS_H
#define MEETINGS_H
#include "analysis/device/collective_runs.h"
#include "analysis/trace/request.h"

/* When the last of a host's devices reached a meeting. Times are on the host's own clock. */
struct arrival {
    uint32_t meeting;
    struct range span;
    int64_t work_ps; /* since its collective before */
    int64_t exposed_ps;
};

struct meeting {
    const char *name;
    int64_t step; /* the run's number, or UNKNOWN */
    uint32_t hosts;
    bool ends_together; /* on all its hosts at once, so that it can align their clocks */
};

struct guest {
    VEC(struct arrival) arrivals;
    int64_t correction_ps; /* to add to its offset; UNKNOWN if it meets no other host */
};

struct meetings {
    struct meeting *all;
    size_t count;
    struct guest *guests; /* by host */
    bool keeps_clocks;    /* they agree as they are */
};

/* Of every host, whatever the scope. The first host of those that meet keeps its clock. */
struct meetings meetings_compute(const struct run *run, struct arena *arena, const struct progress *progress);

/* Corrects the offsets. Only for a run that nobody else has seen yet. */
void run_align(struct run *run, const struct progress *progress);

#endif
