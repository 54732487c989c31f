/* capture.h - one capture of running jobs, all at once, saved as a run. It belongs to one thread at a time. */
#ifndef CAPTURE_H
#define CAPTURE_H
#include "capture/remote.h"

struct capture_plan {
    const struct addresses *addresses;
    const char *logdir;
    int64_t duration_ms;
    bool forces_host_events;
};

enum capture_stage { CAPTURE_GREETING, CAPTURE_TRACING, CAPTURE_COLLECTING, CAPTURE_OVER };

struct capture {
    const struct capture_plan *plan;
    enum capture_stage stage;
    int64_t began_ms, stage_began_ms;
    bool was_ended_early;
    struct remote *remotes;
    size_t remote_count;
    struct run_folder folder; /* once it is over: there is a run if this has files */
    struct error problem;     /* one that is no job's */
};

void capture_begin(struct capture *capture, const struct capture_plan *plan);

/* Works for a moment: until a job has sent something, a tenth of a second has passed, or wake_fd can be read, which
 * makes it return true. Call it until the capture is over. */
bool capture_work(struct capture *capture, int wake_fd);

/* The jobs stop tracing and send what they have. Asked a second time, or before they trace, it gives up. */
void capture_end_early(struct capture *capture);

/* It is over at once, with the profiles that have come. */
void capture_give_up(struct capture *capture);

size_t capture_count(const struct capture *capture, enum remote_state state);
int64_t capture_bytes_received(const struct capture *capture);

/* The run stays on the disk. */
void capture_free(struct capture *capture);
#endif
