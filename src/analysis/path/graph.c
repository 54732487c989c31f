#include "analysis/path/graph.h"

#include <stdlib.h>

/* A wait that goes on for longer than this after its cause is not explained by it. */
#define LONGEST_USUAL_PS (200 * MICROSECOND_PS)

struct graph graph_new(void)
{
    static const struct doing plain[PLAIN_DOINGS] = {
        [DOING_NO_EVENT] = {"(no event)", .outer = NONE, .kind = PATH_HOST, .traits = TRAIT_ON_HOST},
        [DOING_QUEUE_GAP] = {"(between queued work)", .outer = NONE, .kind = PATH_LAUNCH},
        [DOING_LAUNCH_DELAY] = {"(from launch to start)", .outer = NONE, .kind = PATH_LAUNCH},
        [DOING_HAND_OVER] = {"(between threads)", .outer = NONE, .kind = PATH_HOST, .traits = TRAIT_ON_HOST},
        [DOING_UNKNOWN] = {"(nothing traced)", .outer = NONE, .kind = PATH_IDLE},
    };
    struct graph graph = {0};

    for (size_t i = 0; i < COUNT(plain); i++)
        vec_push(&graph.doings, plain[i]);
    return graph;
}

uint32_t graph_add_chain(struct graph *graph, const struct host *host, const struct track *track)
{
    vec_push(&graph->chains, (struct chain){host, track, (uint32_t)graph->nodes.count, (uint32_t)graph->nodes.count});
    return (uint32_t)graph->chains.count - 1;
}

uint32_t graph_add_node(struct graph *graph, int64_t at_ps, struct delay delay)
{
    vec_push(&graph->nodes, (struct node){at_ps, delay, (uint32_t)graph->chains.count - 1, NONE});
    return vec_last(&graph->chains)->end++;
}

void graph_add_edge(struct graph *graph, uint32_t to, struct edge edge)
{
    graph->inferred_edges += (edge.flags & EDGE_INFERRED) != 0;
    graph->backward_edges += edge.gap_ps < 0;
    edge.gap_ps = MAX(edge.gap_ps, 0);
    edge.next = graph->nodes.items[to].first_edge;
    graph->nodes.items[to].first_edge = (uint32_t)graph->edges.count;
    vec_push(&graph->edges, edge);
}

void graph_join(struct graph *graph, uint32_t from, uint32_t to, struct delay delay, unsigned flags)
{
    graph_add_edge(graph, to, (struct edge){from, NONE, graph_time(graph, to) - graph_time(graph, from), delay, flags});
}

uint32_t graph_node_at(const struct graph *graph, uint32_t chain, int64_t at_ps)
{
    uint32_t first = graph->chains.items[chain].first, low = first;

    for (uint32_t high = graph->chains.items[chain].end; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        if (graph_time(graph, middle) <= at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low > first ? low - 1 : NONE;
}

int64_t graph_least_gap_ps(const struct graph *graph, uint32_t node)
{
    int64_t least_ps = graph_follows_in_chain(graph, node) ? graph_chain_gap_ps(graph, node) : INT64_MAX;

    for (uint32_t i = graph->nodes.items[node].first_edge; i != NONE; i = graph->edges.items[i].next)
        least_ps = MIN(least_ps, graph->edges.items[i].gap_ps);
    return least_ps;
}

struct orderer {
    struct graph *graph;
    uint32_t *next;      /* by chain: its first node that has no place yet */
    bool *is_blocked;    /* by chain: it has a goal */
    VEC(uint32_t) goals; /* each is awaited by the next node of the chain of the goal before it */
};

/* The first node that this one waits for and that has no place yet; or NONE. */
static uint32_t first_unplaced(struct orderer *in, uint32_t node)
{
    struct graph *graph = in->graph;

    for (uint32_t *link = &graph->nodes.items[node].first_edge; *link != NONE;) {
        struct edge *edge = &graph->edges.items[*link];
        uint32_t chain = graph->nodes.items[edge->from].chain;

        if (edge->from < in->next[chain]) {
            link = &edge->next;
        } else if (in->is_blocked[chain]) {
            *link = edge->next;
            graph->cut_edges++;
        } else {
            return edge->from;
        }
    }
    return NONE;
}

static void place_up_to(struct orderer *in, uint32_t last)
{
    struct graph *graph = in->graph;

    for (vec_push(&in->goals, last); in->goals.count;) {
        uint32_t goal = *vec_last(&in->goals), chain = graph->nodes.items[goal].chain, awaited = NONE;
        uint32_t first = in->next[chain];

        in->is_blocked[chain] = true;
        while (in->next[chain] <= goal && (awaited = first_unplaced(in, in->next[chain])) == NONE)
            in->next[chain]++;
        if (in->next[chain] > first)
            vec_push(&graph->order, (struct node_range){first, in->next[chain]});
        if (awaited != NONE) {
            vec_push(&in->goals, awaited);
        } else {
            in->is_blocked[chain] = false;
            in->goals.count--;
        }
    }
}

static void put_in_order(struct graph *graph)
{
    struct orderer in = {graph, xcalloc(graph->chains.count, sizeof *in.next),
                         .is_blocked = xcalloc(graph->chains.count, sizeof(bool))};

    for (size_t i = 0; i < graph->chains.count; i++)
        in.next[i] = graph->chains.items[i].first;
    for (size_t i = 0; i < graph->chains.count; i++)
        if (in.next[i] < graph->chains.items[i].end)
            place_up_to(&in, graph->chains.items[i].end - 1);
    free(in.next);
    free(in.is_blocked);
    free(in.goals.items);
}

/* The way into a node that would have let it happen last, had each taken its usual time. */
static const struct delay *binding_delay(const struct graph *graph, uint32_t index)
{
    const struct node *node = &graph->nodes.items[index];
    const struct delay *binding = &node->delay;
    bool follows = graph_follows_in_chain(graph, index);
    int64_t least_ps = follows ? graph_chain_gap_ps(graph, index) - binding->own_ps : INT64_MAX;

    if (follows && !binding->is_wait)
        return binding;
    for (uint32_t i = node->first_edge; i != NONE; i = graph->edges.items[i].next) {
        const struct edge *edge = &graph->edges.items[i];

        if (edge->flags & EDGE_DECIDES)
            return &edge->delay;
        if (edge->gap_ps - edge->delay.own_ps <= least_ps) {
            least_ps = edge->gap_ps - edge->delay.own_ps;
            binding = &edge->delay;
        }
    }
    return binding;
}

static void settle_delay(struct delay *delay, int64_t gap_ps, bool is_binding)
{
    delay->own_ps = is_binding ? gap_ps : MIN(delay->own_ps, gap_ps);
    delay->is_unexplained = delay->is_wait && delay->own_ps > LONGEST_USUAL_PS;
}

void graph_settle(struct graph *graph)
{
    put_in_order(graph);
    for (uint32_t index = 0; index < graph->nodes.count; index++) {
        struct node *node = &graph->nodes.items[index];
        const struct delay *binding = binding_delay(graph, index);

        if (graph_follows_in_chain(graph, index))
            settle_delay(&node->delay, graph_chain_gap_ps(graph, index), binding == &node->delay);
        for (uint32_t i = node->first_edge; i != NONE; i = graph->edges.items[i].next)
            settle_delay(&graph->edges.items[i].delay, graph->edges.items[i].gap_ps,
                         binding == &graph->edges.items[i].delay);
    }
}

void graph_free(struct graph *graph)
{
    free(graph->doings.items);
    free(graph->nodes.items);
    free(graph->edges.items);
    free(graph->chains.items);
    free(graph->order.items);
    *graph = (struct graph){0};
}
