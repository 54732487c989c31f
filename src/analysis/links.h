/* links.h - flows between events: a producer and its consumers, a launch and its kernels. */
#ifndef LINKS_H
#define LINKS_H
#include "model/host.h"

struct link_end {
    struct tag tag;
    uint32_t track; /* index into the host's tracks */
    struct event_ref ref;
    int64_t start_ps;
};

struct link_ends {
    const struct link_end *items;
    size_t count;
};

struct links;

/* Every end on the host. Built when first asked for, so call this from a job. */
const struct links *host_links(const struct host *host);

/* The same without waiting: NULL until a job has asked for them. */
const struct links *host_links_peek(const struct host *host);

/* XLA on the CPU hands a matmul to a thread pool, so the op's event ends long before its work does. This is how
 * much later the work ends. */
int64_t op_overrun_ps(const struct host *host, const struct track *track, struct event_ref ref);

/* The ends that answer a producer or consumer tag, in order of time. None for any other tag, and none for an id
 * that is reused so often on both sides that it cannot mean a link. */
struct link_ends links_across(const struct links *links, const struct tag *tag);

/* Where a flow leads from an event: forward, from it or else from the events inside it; backward, from it or
 * else from the nearest event around it. */
struct link_ends links_follow(const struct host *host, const struct track *track, struct event_ref ref, bool forward,
                              struct arena *arena);
#endif
