/* series.h - captures that repeat: when the next is due, when repeating must stop, and which runs stay on the disk.
 * It takes no capture itself. */
#ifndef SERIES_H
#define SERIES_H
#include <time.h>

#include "capture/capture.h"

struct series_run {
    const char *path; /* lasts as long as the series */
    time_t saved_at;
    bool is_pinned, is_in_use; /* either keeps it */
    bool is_deleted;
    struct run_folder folder;
};

/* Starts zeroed but for its first three members. */
struct series {
    const struct capture_plan *plan;
    int64_t every_ms;
    size_t keep;

    VEC(struct series_run) runs; /* oldest first */
    int64_t due_ms;
    bool is_stopped;
    struct error trouble; /* of the last capture; if that stopped the series, why */
    bool *has_answered;   /* for each address */
    struct arena arena;
};

/* Takes note of a capture that is over, and takes its run. */
void series_add(struct series *series, struct capture *capture);

/* Deletes the runs before the last few, unless they are kept. Only files that a capture saved are removed. */
void series_prune(struct series *series);

/* Milliseconds until the next capture is due; -1 if it is stopped. */
int series_patience(const struct series *series);
void series_free(struct series *series);
#endif
