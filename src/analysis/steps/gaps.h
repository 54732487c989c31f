/* gaps.h - a device's idle time, by what its host's launching threads were doing meanwhile. That is an inference: the
 * profile does not say that one waited for the other. */
#ifndef GAPS_H
#define GAPS_H
#include "analysis/trace/request.h"
#include "analysis/trace/steps.h"

/* A part of a step at depth 0; under it, calls as they nest. */
struct gap_row {
    struct tree_row tree;
    const char *name;
    enum step_part part;
    int64_t total_ps, step_ps; /* summed over devices; for each step and device */
    int64_t self_ps;           /* less the calls inside it, built-in ones aside */
    int64_t count, longest_ps;
    double idle_share;
    bool inferred;
    const struct host *host; /* with the track and the event, its longest */
    const struct track *track;
    struct event_ref event;
    struct range longest; /* on that host's clock */
};

struct gap_table {
    struct gap_row *rows;
    size_t count;
    const char *headline, *note;
};

struct gap_table gaps_compute(struct request *request);

/* Built when first asked for, so call this from a job. */
const struct causes *host_causes(const struct host *host);
/* The same for any range of a host that has its events. */
struct causes causes_within(const struct host *host, const struct process *process, struct range range,
                            struct arena *arena);

/* The nearest gap of at least this length that starts after the moment, or ends before it; NO_TIME if there is none. */
struct range gap_beyond(const struct host *host, const struct process *process, int64_t at_ps, int direction,
                        int64_t length_ps);
/* NULL if nothing was traced. */
const char *gap_cause(const struct host *host, const struct process *process, struct range gap, struct arena *arena);

#endif
