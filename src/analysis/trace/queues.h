/* queues.h - the work that has been launched on a stream or a core, and has not started yet. */
#ifndef QUEUES_H
#define QUEUES_H
#include "analysis/links/links.h"

/* A stream's events, or the runs of programs on a core. */
bool track_is_queue(const struct host *host, const struct track *track);

/* The host's call that launched one of those; NULL if the capture missed it. Call it from a job. */
const struct link_end *launch_behind(const struct host *host, const struct track *track, struct event_ref ref);

struct queue {
    VEC(int64_t) launches_ps; /* when each call returned, or its work started if that was sooner */
    VEC(int64_t) starts_ps;   /* both are sorted */
};

/* Work with no launch was queued no later than the work after it. Call it from a job; end with queue_free(). */
struct queue queue_of(const struct host *host, const struct track *track);
int64_t queue_depth(const struct queue *queue, int64_t at_ps);
void queue_free(struct queue *queue);
#endif
