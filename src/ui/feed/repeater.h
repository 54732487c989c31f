/* repeater.h - takes a series' captures behind the screen, and measures each. Only the UI thread touches the series. */
#ifndef REPEATER_H
#define REPEATER_H
#include "analysis/steps/vitals.h"
#include "capture/series.h"
#include "ui/feed/run_source.h"

struct repeater {
    struct job job;
    const struct run_source *source;
    struct series *series;
    VEC(struct vitals) vitals; /* of each of the series' runs */
    bool is_working;
    int done_pipe[2], stop_pipe[2];

    /* The job's own, while it is working. */
    struct capture capture;
    struct vitals measured;
};

/* The series has its first run, which is `first`. */
void repeater_start(struct repeater *repeater, const struct run_source *source, struct series *series,
                    const struct run *first);

/* Starts a capture if one is due. True if one has ended. */
bool repeater_update(struct repeater *repeater);

/* Gives up a capture that is under way, and frees all but the series. */
void repeater_end(struct repeater *repeater);
#endif
