/* The edges among a host's threads: who hands work to whom, and who waits for it to be done. */
#include <stdlib.h>

#include "analysis/path/weaver.h"
#include "model/track_time.h"

enum { MOST_LEADERS = 16 };

struct handovers {
    struct weaver *in;
    struct endings quiet;   /* where a thread that takes part runs out of work */
    struct endings returns; /* of those, the ends of tasks that a caller waits for */
    VEC(uint32_t) leaders;  /* chains */
};

/* The latest that started by then. They are in order of time. */
static const struct link_end *producer_before(const struct weaver *in, const struct tag *consumer, int64_t at_ps)
{
    struct link_ends ends = links_across(in->host, consumer);
    size_t low = 0;

    for (size_t high = ends.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (track_start(&in->host->tracks.items[ends.items[middle].track], ends.items[middle].ref) <= at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &ends.items[low - 1] : NULL;
}

/* XLA on the CPU hands an op to a thread pool, and marks where its work ends. The thread that finishes it first runs
 * the ops that waited for it, and only then writes the mark: the op was done when the first of those began. */
static void follow_op(struct weaver *in, uint32_t op_end, const struct task *mark)
{
    bool ran_others =
        mark->region_start != NONE && graph_time(in->graph, mark->region_start) > graph_time(in->graph, op_end);

    graph_join(in->graph, op_end, ran_others ? mark->region_start : mark->start,
               (struct delay){.doing = in->graph->nodes.items[op_end].delay.doing}, EDGE_DECIDES);
}

static void follow_links(struct weaver *in, const struct task *task, struct event_ref ref)
{
    struct woven_thread *thread = &in->threads.items[task->thread];
    const struct track *track = weaver_track(in, thread->chain);
    int64_t at_ps = graph_time(in->graph, task->start);

    for (const struct tag *tag = track_tags(track, ref); tag; tag = tag_next(tag)) {
        const struct link_end *end = tag->kind == TAG_CONSUMER ? producer_before(in, tag, at_ps) : NULL;
        struct woven_thread *producer = end ? weaver_thread(in, in->chains[end->track]) : NULL;

        if (!producer)
            continue;

        struct range span = track_span(weaver_track(in, producer->chain), end->ref);
        uint32_t from = graph_node_at(in->graph, producer->chain, MIN(span.until_ps, at_ps));

        if (from == NONE || from == task->start)
            continue;
        if ((track_label(track, ref)->flags & LABEL_OP_END) && (weaver_doing(in, from)->traits & TRAIT_WORK))
            follow_op(in, from, task);
        else if (producer != thread)
            weaver_follow(in, from, task->start, 0);
        producer->takes_part = thread->takes_part = true;
        thread->is_handed_work |= producer != thread;
    }
}

/* Whether one of a thread's links leads anywhere that the graph goes. */
static void weave_links(struct weaver *in)
{
    for (size_t i = 0; i < in->tasks.count; i++) {
        const struct task *task = &in->tasks.items[i];
        const struct track *track = weaver_track(in, in->threads.items[task->thread].chain);

        follow_links(in, task, task->ref);
        if (task->region.lane != NONE && !(track_label(track, task->ref)->flags & LABEL_OP_END))
            follow_links(in, task, task->region);
        in->threads.items[task->thread].is_handed_work |= task->is_for_caller;
        in->threads.items[task->thread].takes_part |= task->is_for_caller;
    }
}

/* The time in which a thread is busy, if it launches or runs ops and no link hands it that work. */
static int64_t unbidden_ps(const struct weaver *in, const struct woven_thread *thread)
{
    return (thread->launches || thread->takes_part) && !thread->is_handed_work
               ? track_busy_ps(weaver_track(in, thread->chain), in->range)
               : 0;
}

/* With no step markers, the threads that work of their own accord. One that is nearly always idle is a runtime's. */
static void find_leaders(struct handovers *all)
{
    struct weaver *in = all->in;
    bool has_markers = false;
    int64_t busiest_ps = 0;

    for (size_t i = 0; i < in->threads.count; i++) {
        has_markers |= in->threads.items[i].leads;
        busiest_ps = MAX(busiest_ps, unbidden_ps(in, &in->threads.items[i]));
    }
    for (size_t i = 0; i < in->threads.count; i++) {
        struct woven_thread *thread = &in->threads.items[i];

        thread->leads |= !has_markers && unbidden_ps(in, thread) > busiest_ps / 10;
        thread->takes_part |= thread->leads;
        if (thread->leads && all->leaders.count < MOST_LEADERS)
            vec_push(&all->leaders, thread->chain);
    }
}

static bool is_between_tasks(const struct weaver *in, uint32_t node)
{
    return in->graph->nodes.items[node].delay.doing == DOING_NO_EVENT;
}

static void list_quiet(struct handovers *all)
{
    struct weaver *in = all->in;

    for (size_t i = 0; i < in->tasks.count; i++) {
        const struct task *task = &in->tasks.items[i];
        const struct woven_thread *thread = &in->threads.items[task->thread];
        bool is_last = i + 1 == in->tasks.count || task[1].thread != task->thread;

        if (!thread->takes_part || thread->leads || (!is_last && !is_between_tasks(in, task[1].start)))
            continue;

        uint32_t end = weaver_task_end(in, task);

        vec_push(task->is_for_caller ? &all->returns.all : &all->quiet.all,
                 (struct ending){graph_time(in->graph, end), end});
    }
    endings_sort(&all->quiet);
    endings_sort(&all->returns);
}

static bool follow_leader(struct handovers *all, uint32_t node)
{
    struct weaver *in = all->in;
    int64_t at_ps = graph_time(in->graph, node), least_ps = graph_least_gap_ps(in->graph, node);
    uint32_t latest = NONE;

    for (size_t i = 0; i < all->leaders.count; i++) {
        uint32_t from = graph_node_at(in->graph, all->leaders.items[i], at_ps);

        if (from != NONE && at_ps - graph_time(in->graph, from) < least_ps) {
            least_ps = at_ps - graph_time(in->graph, from);
            latest = from;
        }
    }
    if (latest != NONE)
        weaver_follow(in, latest, node, EDGE_INFERRED);
    return latest != NONE;
}

/* A thread that works for others is idle between its tasks. What woke it has just ended, or else is a leader. */
static void infer_waking(struct handovers *all, const struct task *task)
{
    struct weaver *in = all->in;
    const struct woven_thread *thread = &in->threads.items[task->thread];
    struct delay *idle = &in->graph->nodes.items[task->start].delay;
    int64_t least_ps = graph_least_gap_ps(in->graph, task->start), within_ps = MIN(least_ps, LONGEST_WAKING_PS);

    if (task->is_for_caller) {
        idle->is_wait = follow_leader(all, task->start);
        return;
    }
    idle->is_wait = true;
    if (least_ps <= SOON_PS ||
        (least_ps <= LONGEST_WAKING_PS && in->graph->nodes.items[task->start].first_edge != NONE))
        return;

    const struct ending *cause = last_ending(in, &all->quiet, task->start, within_ps);

    if (!cause && !thread->launches)
        cause = last_ending(in, &in->work_endings, task->start, within_ps);
    if (cause)
        graph_join(in->graph, cause->node, task->start, (struct delay){0, DOING_HAND_OVER, .is_wait = false},
                   EDGE_INFERRED);
    else if (in->graph->nodes.items[task->start].first_edge == NONE && follow_leader(all, task->start))
        vec_last(&in->graph->edges)->delay.is_wait = true; /* a leader that last moved long ago explains nothing */
}

static bool stays_quiet(const struct weaver *in, const struct ending *ending, uint32_t until)
{
    uint32_t next = ending->node + 1;

    return next == in->graph->nodes.count || !graph_follows_in_chain(in->graph, next) ||
           graph_time(in->graph, next) >= graph_time(in->graph, until);
}

/* A wait may be for several threads or devices, of which only the last shows. So it is for all that fell quiet in it.
 */
static void await_all_quiet(struct weaver *in, const struct endings *endings, const struct ending *last, uint32_t node,
                            unsigned flags)
{
    int64_t from_ps = graph_time(in->graph, node - 1);

    weaver_await(in, last->node, node, flags);
    for (const struct ending *it = last;
         it-- > endings->all.items && last - it < MOST_LOOKED_BACK && it->at_ps > from_ps;)
        if (stays_quiet(in, it, node) && weaver_chain_of(in, it->node) != weaver_chain_of(in, node))
            weaver_await(in, it->node, node, flags);
}

/* A program's last op wakes its caller, which may run before the op's own thread has closed its task. */
static bool await_last_op(struct weaver *in, uint32_t node)
{
    int64_t at_ps = graph_time(in->graph, node), least_ps = graph_least_gap_ps(in->graph, node);
    uint32_t latest = NONE;

    if (least_ps <= LONGEST_WAKING_PS)
        return false;
    for (const struct woven_thread *it = in->threads.items; it < in->threads.items + in->threads.count; it++) {
        bool is_helper = it->takes_part && !it->leads && it->chain != weaver_chain_of(in, node);
        uint32_t from = is_helper ? graph_node_at(in->graph, it->chain, at_ps) : NONE;

        if (from != NONE && (weaver_doing(in, from)->traits & TRAIT_WORK) &&
            at_ps - graph_time(in->graph, from) < least_ps) {
            least_ps = at_ps - graph_time(in->graph, from);
            latest = from;
        }
    }
    if (latest != NONE)
        weaver_await(in, latest, node, EDGE_INFERRED | EDGE_SYNC);
    return latest != NONE;
}

static void infer_named_wait(struct handovers *all, const struct woven_thread *thread, uint32_t node)
{
    struct weaver *in = all->in;
    const struct ending *work = last_ending(in, &in->work_endings, node, graph_least_gap_ps(in->graph, node));

    if (work)
        await_all_quiet(in, &in->work_endings, work, node, EDGE_INFERRED | EDGE_SYNC);
    if (weaver_doing(in, node)->label->flags & LABEL_LAUNCH)
        return;

    const struct ending *task = last_ending(in, &all->quiet, node, graph_least_gap_ps(in->graph, node));

    if (task)
        await_all_quiet(in, &all->quiet, task, node, EDGE_INFERRED | EDGE_SYNC);
    if (!await_last_op(in, node) && !task && !work && !thread->leads)
        follow_leader(all, node);
}

/* Futures and locks leave no event. A long stretch that ends just after another thread or a device fell quiet was
 * waiting for that. A thread that waits for its device by the driver's calls does so by no other means. */
static void infer_unnamed_wait(struct handovers *all, const struct woven_thread *thread, uint32_t node)
{
    struct weaver *in = all->in;
    int64_t length_ps = graph_chain_gap_ps(in->graph, node);
    int64_t within_ps = waking_after_ps(length_ps);
    const struct ending *task = last_ending(in, &all->quiet, node, within_ps),
                        *work = thread->syncs_by_driver ? NULL : last_ending(in, &in->work_endings, node, within_ps);

    if (task && stays_quiet(in, task, node))
        await_all_quiet(in, &all->quiet, task, node, EDGE_INFERRED);
    if (work && stays_quiet(in, work, node))
        await_all_quiet(in, &in->work_endings, work, node, EDGE_INFERRED | EDGE_SYNC);
}

static void infer_waits(struct handovers *all, const struct woven_thread *thread)
{
    struct weaver *in = all->in;
    struct chain chain = in->graph->chains.items[thread->chain];

    for (uint32_t node = chain.first + 1; node < chain.end; node++) {
        int64_t length_ps = graph_chain_gap_ps(in->graph, node);

        if (length_ps <= SOON_PS || (!thread->leads && is_between_tasks(in, node)))
            continue;

        const struct ending *returned = thread->leads ? last_ending(in, &all->returns, node, length_ps) : NULL;
        unsigned traits = weaver_doing(in, node)->traits;

        if (returned && stays_quiet(in, returned, node))
            await_all_quiet(in, &all->returns, returned, node, 0);
        else if ((traits & TRAIT_WAIT) && graph_least_gap_ps(in->graph, node) > SOON_PS)
            infer_named_wait(all, thread, node);
        else if (traits == TRAIT_ON_HOST && length_ps >= SHORTEST_UNNAMED_WAIT_PS)
            infer_unnamed_wait(all, thread, node);
    }
}

void weave_threads(struct weaver *in)
{
    struct handovers all = {.in = in};

    weave_links(in);
    find_leaders(&all);
    list_quiet(&all);
    for (size_t i = 0; i < in->tasks.count; i++) {
        const struct task *task = &in->tasks.items[i];
        const struct woven_thread *thread = &in->threads.items[task->thread];

        if (thread->takes_part && !thread->leads && is_between_tasks(in, task->start))
            infer_waking(&all, task);
    }
    for (size_t i = 0; i < in->threads.count; i++)
        if (in->threads.items[i].takes_part)
            infer_waits(&all, &in->threads.items[i]);
    weave_loaders(in);
    free(all.quiet.all.items);
    free(all.returns.all.items);
    free(all.leaders.items);
}
