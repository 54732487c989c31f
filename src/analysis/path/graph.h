/* graph.h - what had to wait for what. A node is a moment at which an event starts or ends. A track's nodes are a
 * chain, in which each follows the one before; edges lead across. Each way into a node has its gap, which is measured,
 * and its own time, which is the part of the gap that was no waiting. Only gaps are compared, never two hosts' clocks.
 */
#ifndef GRAPH_H
#define GRAPH_H
#include "model/host.h"

#define MICROSECOND_PS INT64_C(1000000)

enum path_kind { PATH_COMPUTE, PATH_COLLECTIVE, PATH_TRANSFER, PATH_LAUNCH, PATH_HOST, PATH_IDLE, PATH_KINDS };

/* What is inside an event has its traits too. */
enum trait {
    TRAIT_WORK = 1 << 0,     /* of a device, or of the ops that stand for one on a host with none */
    TRAIT_ON_HOST = 1 << 1,  /* any other time of a thread */
    TRAIT_OPERATOR = 1 << 2, /* a framework's op on the host, or a driver's call */
    TRAIT_INPUT = 1 << 3,
    TRAIT_COMPILE = 1 << 4,
    TRAIT_WAIT = 1 << 5,
};

/* What time is spent on: a label, under the calls around it. */
struct doing {
    const char *name;
    const struct host *host; /* these two are NULL for the plain doings below */
    const struct label *label;
    const struct op *op; /* of work, if it has one */
    uint32_t outer;      /* an earlier doing, or NONE */
    enum path_kind kind;
    unsigned traits;
    bool marks_step;
};

/* A step's marker says no more of its time than no event does. */
static inline bool doing_is_named(const struct doing *doing)
{
    return doing->label && !doing->marks_step;
}

enum { DOING_NO_EVENT, DOING_QUEUE_GAP, DOING_LAUNCH_DELAY, DOING_HAND_OVER, DOING_UNKNOWN, PLAIN_DOINGS };

/* Until graph_settle(), own_ps is what such a delay usually takes. */
struct delay {
    int64_t own_ps;
    uint32_t doing;
    bool is_wait;        /* its doing does not fill the gap, so a long one needs explaining */
    bool is_unexplained; /* it is long, and no other way into its node explains that */
};

struct node {
    int64_t at_ps;      /* on its host's clock */
    struct delay delay; /* from the node before it in its chain */
    uint32_t chain, first_edge;
};

enum edge_flag {
    EDGE_INFERRED = 1 << 0, /* from times alone */
    EDGE_SYNC = 1 << 1,     /* the program asked to wait for the device */
    EDGE_DECIDES = 1 << 2,  /* it is binding, even if another's node is later */
};

struct edge {
    uint32_t from, next; /* next: into the same node, or NONE */
    int64_t gap_ps;
    struct delay delay;
    unsigned flags;
};

struct chain {
    const struct host *host;
    const struct track *track; /* NULL for a lone node: a meeting, or the edge of a step */
    uint32_t first, end;
};

struct node_range {
    uint32_t first, end;
};

struct graph {
    VEC(struct doing) doings;
    VEC(struct node) nodes;
    VEC(struct edge) edges;
    VEC(struct chain) chains;
    VEC(struct node_range) order; /* every node comes after those that it waits for */
    int64_t inferred_edges;
    int64_t cut_edges;      /* that closed a cycle */
    int64_t backward_edges; /* that the clocks make end before they start */
};

struct graph graph_new(void);
uint32_t graph_add_chain(struct graph *graph, const struct host *host, const struct track *track);
/* To the last chain. */
uint32_t graph_add_node(struct graph *graph, int64_t at_ps, struct delay delay);
/* With a gap that the caller knows better than the two nodes' times do. */
void graph_add_edge(struct graph *graph, uint32_t to, struct edge edge);
/* Between two nodes of one host. */
void graph_join(struct graph *graph, uint32_t from, uint32_t to, struct delay delay, unsigned flags);

/* The last node of the chain at or before the time; NONE if there is none. */
uint32_t graph_node_at(const struct graph *graph, uint32_t chain, int64_t at_ps);
/* The time before a node that none of the ways into it accounts for so far: its least gap, or INT64_MAX. */
int64_t graph_least_gap_ps(const struct graph *graph, uint32_t node);

static inline int64_t graph_time(const struct graph *graph, uint32_t node)
{
    return graph->nodes.items[node].at_ps;
}

static inline bool graph_follows_in_chain(const struct graph *graph, uint32_t node)
{
    return node && graph->nodes.items[node - 1].chain == graph->nodes.items[node].chain;
}

/* Of a node that follows another in its chain. */
static inline int64_t graph_chain_gap_ps(const struct graph *graph, uint32_t node)
{
    return graph_time(graph, node) - graph_time(graph, node - 1);
}

/* Cuts cycles, orders the nodes, and gives every delay its own time. Nothing may be added afterwards. */
void graph_settle(struct graph *graph);
void graph_free(struct graph *graph);
#endif
