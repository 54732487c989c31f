#include "analysis/path/path_ops.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/path/replay.h"

struct op_on_path {
    double all_ps, path_ps, devices;
    const struct process *last_device;
};

struct tally {
    struct idmap by_key;
    VEC(struct op_on_path) ops;
    uint32_t *by_doing; /* NONE for what is no op's work */
};

static void list_ops(struct tally *in, const struct graph *graph)
{
    in->by_doing = xcalloc(graph->doings.count, sizeof *in->by_doing);
    for (size_t i = 0; i < graph->doings.count; i++) {
        const struct op *op = graph->doings.items[i].op;

        if (op && idmap_get(&in->by_key, op_hash(op)) == NONE) {
            idmap_put(&in->by_key, op_hash(op), (uint32_t)in->ops.count);
            vec_push(&in->ops, (struct op_on_path){0});
        }
        in->by_doing[i] = op ? idmap_get(&in->by_key, op_hash(op)) : NONE;
    }
}

static struct range steps_of_host(const struct step_graph *steps, const struct host *host)
{
    struct range range = NO_TIME;

    for (size_t i = 0; i < steps->rows.count; i++)
        if (steps->rows.items[i].host == host)
            range = range_union(range, steps->rows.items[i].window);
    return range;
}

static void add_chain(struct tally *in, const struct graph *graph, const struct chain *chain, struct range within)
{
    const struct process *device = track_process(chain->host, chain->track);

    for (uint32_t node = chain->first + 1; node < chain->end; node++) {
        uint32_t index = in->by_doing[graph->nodes.items[node].delay.doing];
        struct range span = range_clip((struct range){graph_time(graph, node - 1), graph_time(graph, node)}, within);

        if (index != NONE && range_length(span)) {
            in->ops.items[index].all_ps += (double)range_length(span);
            in->ops.items[index].devices += in->ops.items[index].last_device != device;
            in->ops.items[index].last_device = device;
        }
    }
}

static void measure(struct tally *in, struct request *request)
{
    struct step_graph steps = step_graph_build(request, MOST_GRAPHED_EVENTS, UNKNOWN);
    struct replay measured = replay_run(&steps, NULL);
    const struct graph *graph = &steps.graph;

    list_ops(in, graph);
    for (size_t i = 0; i < graph->chains.count; i++)
        if (graph->chains.items[i].track)
            add_chain(in, graph, &graph->chains.items[i], steps_of_host(&steps, graph->chains.items[i].host));
    for (size_t i = 0; i < steps.steps.count; i++) {
        struct path path = replay_path(&measured, &steps.steps.items[i]);

        for (size_t j = 0; j < path.stretches.count; j++) {
            uint32_t index = in->by_doing[path.stretches.items[j].doing - graph->doings.items];

            if (index != NONE)
                in->ops.items[index].path_ps += (double)path.stretches.items[j].length_ps;
        }
        free(path.stretches.items);
    }
    replay_free(&measured);
    step_graph_free(&steps);
}

static struct tally tally_new(struct request *request)
{
    struct tally in = {0};

    if (request->query.with_path)
        measure(&in, request);
    return in;
}

static void tally_free(struct tally *in)
{
    idmap_free(&in->by_key);
    free(in->ops.items);
    free(in->by_doing);
}

/* The path is on one device at a time, so an op that decides on all of them is wholly on it. */
static double share_on_path(const struct tally *in, const struct op *of)
{
    uint32_t index = in->ops.count ? idmap_get(&in->by_key, op_hash(of)) : NONE;
    const struct op_on_path *op = index != NONE ? &in->ops.items[index] : NULL;

    return op && op->all_ps > 0 ? fmin(op->path_ps * op->devices / op->all_ps, 1) : NAN;
}

void op_table_add_path(struct request *request, struct op_table *table)
{
    struct tally in = tally_new(request);

    for (size_t i = 0; i < table->count; i++)
        table->rows[i].path_share = share_on_path(&in, &table->rows[i].op);
    tally_free(&in);
}

struct subtotal {
    double known_ps, path_ps;
};

/* From the last node back, so that a node's children are summed up before it. */
void op_tree_add_path(struct request *request, struct op_tree *tree)
{
    struct subtotal *by_depth = xcalloc(tree->count + 1, sizeof *by_depth);
    struct tally in = tally_new(request);

    for (size_t i = tree->count; i-- > 0;) {
        struct op_node *node = &tree->nodes[i];
        size_t depth = (size_t)node->tree.depth;
        struct subtotal own = by_depth[depth + 1];
        double share = node->kind == NODE_OP ? share_on_path(&in, node->op) : NAN;

        if (!isnan(share))
            own = (struct subtotal){(double)node->total->self_ps, (double)node->total->self_ps * share};
        node->path_share = ratio(own.path_ps, own.known_ps);
        by_depth[depth + 1] = (struct subtotal){0};
        by_depth[depth].known_ps += own.known_ps;
        by_depth[depth].path_ps += own.path_ps;
    }
    free(by_depth);
    tally_free(&in);
}
