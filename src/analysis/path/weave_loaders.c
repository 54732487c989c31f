/* A thread that loads input ahead hands it to the steps through a queue, which leaves no event. When the queue is empty
 * the step waits for the loader, and when it is full the loader waits for the step. */
#include <stdlib.h>

#include "analysis/path/weaver.h"

static bool is_input(const struct weaver *in, uint32_t node)
{
    return node < in->graph->nodes.count && graph_follows_in_chain(in->graph, node) &&
           (weaver_doing(in, node)->traits & TRAIT_INPUT);
}

/* The starts of the last stretch of each call by which a step takes its input. */
static struct endings list_takes(const struct weaver *in)
{
    struct endings takes = {0};

    for (size_t i = 0; i < in->threads.count; i++) {
        struct chain chain = in->graph->chains.items[in->threads.items[i].chain];

        for (uint32_t node = chain.first; in->threads.items[i].leads && node < chain.end; node++)
            if (is_input(in, node) && !is_input(in, node + 1))
                vec_push(&takes.all, (struct ending){graph_time(in->graph, node - 1), node - 1});
    }
    endings_sort(&takes);
    return takes;
}

/* The loader rested before this load until a step made room. The load before went into that room, so the next step is
 * the first that may take it, and would wait if loading were slower. */
static void await_room(struct weaver *in, const struct endings *takes, uint32_t start)
{
    const struct ending *take = last_ending(in, takes, start, graph_chain_gap_ps(in->graph, start));

    if (!take)
        return;

    /* The loader may wake before the call that woke it returns. */
    bool has_returned = graph_time(in->graph, take->node + 1) <= graph_time(in->graph, start);

    in->graph->nodes.items[start].delay.is_wait = true;
    graph_join(in->graph, take->node + has_returned, start, (struct delay){.doing = DOING_HAND_OVER}, EDGE_INFERRED);
    if (take != vec_last(&takes->all))
        graph_join(in->graph, start - 1, take[1].node + 1, (struct delay){.doing = DOING_HAND_OVER}, EDGE_INFERRED);
}

/* A long stretch of input that ends just after a load was waiting for it. */
static void await_loads(struct weaver *in, const struct endings *loads, struct chain leader)
{
    for (uint32_t node = leader.first; node < leader.end; node++) {
        int64_t length_ps = is_input(in, node) ? graph_chain_gap_ps(in->graph, node) : 0;
        const struct ending *load =
            length_ps >= SHORTEST_UNNAMED_WAIT_PS ? last_ending(in, loads, node, waking_after_ps(length_ps)) : NULL;

        if (load)
            weaver_await(in, load->node, node, EDGE_INFERRED);
    }
}

void weave_loaders(struct weaver *in)
{
    struct endings takes = list_takes(in), unrested_loads = {0};

    for (size_t i = 0; i < in->tasks.count; i++) {
        const struct task *task = &in->tasks.items[i];
        uint32_t start = task->start, end = weaver_task_end(in, task);

        if (in->threads.items[task->thread].takes_part || !is_input(in, start + 1))
            continue;
        if (graph_follows_in_chain(in->graph, start) && !is_input(in, start) &&
            graph_chain_gap_ps(in->graph, start) > LONGEST_WAKING_PS)
            await_room(in, &takes, start);
        else
            vec_push(&unrested_loads.all, (struct ending){graph_time(in->graph, end), end});
    }
    endings_sort(&unrested_loads);
    for (size_t i = 0; i < in->threads.count; i++)
        if (in->threads.items[i].leads)
            await_loads(in, &unrested_loads, in->graph->chains.items[in->threads.items[i].chain]);
    free(takes.all.items);
    free(unrested_loads.all.items);
}
