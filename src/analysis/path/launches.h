/* launches.h - for each kernel, how long it waits between its launch and its start, and behind how much other work. */
#ifndef LAUNCHES_H
#define LAUNCHES_H
#include "analysis/trace/request.h"

/* All but the name and the occurrences is UNKNOWN if the capture has none of its launches. */
struct launch_row {
    const char *name;
    int64_t occurrences, launched;
    int64_t delay_p50_ps, delay_max_ps, call_p50_ps, queued_max;
    const struct host *host; /* with the track and the event, its run with the longest delay */
    const struct track *track;
    struct event_ref event;
};

struct launch_table {
    struct launch_row *rows; /* the most frequent first */
    size_t count;
    const char *headline, *note;
};

/* Of the work that starts in the scope's range. */
struct launch_table launches_compute(struct request *request);
#endif
