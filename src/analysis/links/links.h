/* links.h - flows between events: a producer and its consumers, a launch and its kernels. */
#ifndef LINKS_H
#define LINKS_H
#include "model/host.h"

struct link_end {
    uint64_t value; /* of its tag */
    uint16_t type;
    uint32_t track; /* index into the host's tracks */
    struct event_ref ref;
};

struct link_ends {
    const struct link_end *items;
    size_t count;
};

/* A host's producers, and its consumers, are indexed when first asked for. So call the rest of this from a job, or
 * once both are ready. */
void links_prepare(const struct host *host, enum tag_kind kind);
bool links_are_ready(const struct host *host);

/* NULL unless the event is on a stream, and its launch is in the capture. */
const struct link_end *launch_of(const struct host *host, const struct track *track, struct event_ref ref);

/* XLA on the CPU hands a matmul to a thread pool, so the op's event ends long before its work does. This is how
 * much later the work ends. */
int64_t op_overrun_ps(const struct host *host, const struct track *track, struct event_ref ref);

/* The ends that answer a producer or consumer tag, in order of time. None for an id that is reused so often on both
 * sides that it cannot mean a link. */
struct link_ends links_across(const struct host *host, const struct tag *tag);

/* Where a flow leads from an event: forward, from it or else from the events inside it; backward, from it or
 * else from the nearest event around it. */
struct link_ends links_follow(const struct host *host, const struct track *track, struct event_ref ref, bool forward,
                              struct arena *arena);
#endif
