#include "analysis/path/weaver.h"

#include <stdlib.h>

/* What it takes a thread to go on once it may, where the trace does not show that. */
#define WAKING_PS (5 * MICROSECOND_PS)

struct weaver weaver_open(struct graph *graph, const struct host *host, struct range range)
{
    struct weaver in = {.graph = graph,
                        .host = host,
                        .range = range,
                        .chains = xcalloc(host->tracks.count, sizeof *in.chains),
                        .classifier = classifier_open(host),
                        .orders = xcalloc(host->labels.count, sizeof *in.orders)};

    for (size_t i = 0; i < host->tracks.count; i++)
        in.chains[i] = NONE;
    return in;
}

void weaver_close(struct weaver *in)
{
    free(in->chains);
    free(in->threads.items);
    free(in->streams.items);
    free(in->works.items);
    free(in->calls.items);
    free(in->tasks.items);
    free(in->collectives.items);
    free(in->work_endings.all.items);
    free(in->orders);
    idmap_free(&in->doings);
    classifier_close(&in->classifier);
}

struct woven_thread *weaver_thread(const struct weaver *in, uint32_t chain)
{
    return chain - in->first_thread_chain < in->threads.count ? &in->threads.items[chain - in->first_thread_chain]
                                                              : NULL;
}

uint32_t weaver_task_end(const struct weaver *in, const struct task *task)
{
    if (task == vec_last(&in->tasks) || task[1].thread != task->thread)
        return in->graph->chains.items[in->threads.items[task->thread].chain].end - 1;
    if (in->graph->nodes.items[task[1].start].delay.doing != DOING_NO_EVENT)
        return task[1].start;
    return MAX(task[1].start - 1, task->start);
}

void weaver_await(struct weaver *in, uint32_t from, uint32_t to, unsigned flags)
{
    struct delay *stretch = &in->graph->nodes.items[to].delay;
    bool is_named = weaver_doing(in, to)->traits & TRAIT_WAIT;

    stretch->is_wait = true;
    stretch->own_ps = MAX(stretch->own_ps, WAKING_PS);
    /* What is left of a call that is not named as a wait is its own work, however long. */
    graph_join(in->graph, from, to, (struct delay){WAKING_PS, stretch->doing, .is_wait = is_named}, flags);
}

void weaver_follow(struct weaver *in, uint32_t from, uint32_t to, unsigned flags)
{
    struct graph *graph = in->graph;
    bool goes_on = from + 1 < graph->nodes.count && graph_follows_in_chain(graph, from + 1) &&
                   graph_time(graph, from + 1) >= graph_time(graph, to) && !graph->nodes.items[from + 1].delay.is_wait;
    struct delay delay = {WAKING_PS, goes_on ? graph->nodes.items[from + 1].delay.doing : DOING_HAND_OVER,
                          .is_wait = !goes_on};

    graph_join(graph, from, to, delay, flags);
}

const struct work *stream_last_done(const struct weaver *in, const struct woven_stream *stream, int64_t launched_ps,
                                    int64_t ended_ps)
{
    uint32_t low = stream->first;

    for (uint32_t high = stream->end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const struct work *work = &in->works.items[middle];

        if (work->launched_ps <= launched_ps && graph_time(in->graph, work->start + 1) <= ended_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low > stream->first ? &in->works.items[low - 1] : NULL;
}

static int by_time(const void *left, const void *right)
{
    const struct ending *a = left, *b = right;

    return a->at_ps != b->at_ps ? COMPARE(a->at_ps, b->at_ps) : COMPARE(a->node, b->node);
}

void endings_sort(struct endings *endings)
{
    vec_sort(&endings->all, by_time);
}

size_t endings_until(const struct endings *endings, int64_t at_ps)
{
    size_t low = 0;

    for (size_t high = endings->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (endings->all.items[middle].at_ps <= at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct ending *last_ending(const struct weaver *in, const struct endings *endings, uint32_t node,
                                 int64_t within_ps)
{
    size_t count = endings_until(endings, graph_time(in->graph, node));

    for (size_t i = count; i > 0 && count - i < MOST_LOOKED_BACK; i--) {
        const struct ending *ending = &endings->all.items[i - 1];

        if (graph_time(in->graph, node) - ending->at_ps >= within_ps)
            break;
        if (weaver_chain_of(in, ending->node) != weaver_chain_of(in, node))
            return ending;
    }
    return NULL;
}
