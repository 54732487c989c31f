/* weaver.h - one host's part of a graph while it is built. Only for the files of this folder. */
#ifndef WEAVER_H
#define WEAVER_H
#include "analysis/links/links.h"
#include "analysis/path/graph.h"
#include "names/calls.h"
#include "names/markers.h"

/* What follows its cause within this long was waiting for it. */
#define SOON_PS (20 * MICROSECOND_PS)
/* A thread that sleeps takes up to this long to go on after its cause. */
#define LONGEST_WAKING_PS (300 * MICROSECOND_PS)
/* A shorter stretch is not taken for a wait unless its name says so. */
#define SHORTEST_UNNAMED_WAIT_PS (200 * MICROSECOND_PS)
/* Of what ended last, no more than this is looked through for that of another chain. */
enum { MOST_LOOKED_BACK = 64 };
/* A call that waits on every stream looks at no more than this many. */
enum { MOST_STREAMS = 256 };

/* A kernel, a copy or a core's op. A core's program is two, of no length, around its ops. */
struct work {
    uint32_t start;      /* a node; the next is its end */
    uint32_t call;       /* the node at which its launch starts, or NONE */
    uint32_t call_label; /* of that launch */
    int64_t returns_ps;  /* when that launch does */
    int64_t launched_ps; /* no earlier than for the work before it on its stream */
    bool may_be_awaited; /* the host cannot wait for an op inside a core's program */
};

struct woven_stream {
    uint32_t chain;
    uint32_t first, end; /* of the works */
};

struct woven_thread {
    uint32_t chain;
    bool leads;      /* it runs the steps, so its time between events is its own */
    bool takes_part; /* it leads, launches, runs ops or is linked to another, unlike one that polls */
    bool launches, is_handed_work, syncs_by_driver;
};

/* An event whose name says that it orders work. */
struct ordering_call {
    uint32_t thread;
    struct event_ref ref;
    enum call_order order;
};

/* A thread's event that lies in no other. */
struct task {
    uint32_t thread, start;
    struct event_ref ref;
    struct event_ref region; /* the start of the thread pool's task that it is the first in; or NO_EVENT */
    uint32_t region_start;   /* the node of the first event in the thread pool's task that it is in; or NONE */
    bool is_for_caller;
};

struct ending {
    int64_t at_ps;
    uint32_t node;
};

struct endings {
    VEC(struct ending) all; /* in order of time */
};

struct weaver {
    struct graph *graph;
    const struct host *host;
    struct range range; /* on the host's clock */
    uint32_t *chains;   /* by track, or NONE */
    uint32_t first_thread_chain;

    VEC(struct woven_thread) threads; /* their chains follow one another */
    VEC(struct woven_stream) streams; /* cores too */
    VEC(struct work) works;
    VEC(struct ordering_call) calls;
    VEC(struct task) tasks;
    VEC(struct node_range) collectives; /* the start of each run's op, and its end */
    struct endings work_endings;

    struct classifier classifier;
    struct idmap doings; /* by the outer doing and the label */
    uint8_t *orders;     /* by label: 1 + its call_order */
};

/* weave_tracks.c: a chain for each thread, stream and core. */
void weave_tracks(struct weaver *in);
/* weave_streams.c: launches, waits among streams, and the calls that wait for them. */
void weave_streams(struct weaver *in);
/* weave_threads.c: hand-overs, and the waits that only times show. */
void weave_threads(struct weaver *in);
/* weave_loaders.c: the queue between a thread that loads ahead and the steps. Part of weave_threads(). */
void weave_loaders(struct weaver *in);
/* weave_meetings.c: across all hosts. */
void weave_meetings(struct weaver *hosts, size_t count, const struct run *run);

/* weaver.c */
struct weaver weaver_open(struct graph *graph, const struct host *host, struct range range);
void weaver_close(struct weaver *in);
/* NULL if the chain is no thread's. */
struct woven_thread *weaver_thread(const struct weaver *in, uint32_t chain);
/* The node at which it ends. */
uint32_t weaver_task_end(const struct weaver *in, const struct task *task);
/* Makes the stretch of a thread before `to` a wait for `from`. */
void weaver_await(struct weaver *in, uint32_t from, uint32_t to, unsigned flags);
/* An edge from a thread's node, in whose gap that thread goes on with what it does next. */
void weaver_follow(struct weaver *in, uint32_t from, uint32_t to, unsigned flags);
/* The last work of the stream that was launched by one time and had ended by the other; or NULL. */
const struct work *stream_last_done(const struct weaver *in, const struct woven_stream *stream, int64_t launched_ps,
                                    int64_t ended_ps);

void endings_sort(struct endings *endings);
/* How many are at or before the time. */
size_t endings_until(const struct endings *endings, int64_t at_ps);
/* The last ending on another chain within so long before the node; or NULL. */
const struct ending *last_ending(const struct weaver *in, const struct endings *endings, uint32_t node,
                                 int64_t within_ps);

/* How long after its cause a wait that has no name may end. */
static inline int64_t waking_after_ps(int64_t wait_ps)
{
    return MAX(wait_ps / 10, MIN(wait_ps / 4, LONGEST_WAKING_PS));
}

static inline const struct track *weaver_track(const struct weaver *in, uint32_t chain)
{
    return in->graph->chains.items[chain].track;
}

static inline uint32_t weaver_chain_of(const struct weaver *in, uint32_t node)
{
    return in->graph->nodes.items[node].chain;
}

/* Of the stretch that ends at the node. */
static inline const struct doing *weaver_doing(const struct weaver *in, uint32_t node)
{
    return &in->graph->doings.items[in->graph->nodes.items[node].delay.doing];
}
#endif
