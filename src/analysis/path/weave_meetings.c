/* A collective ends one transfer after the last device came. The rest of each device's time in it is waiting. */
#include <stdlib.h>

#include "analysis/device/collective_runs.h"
#include "analysis/path/weaver.h"
#include "analysis/trace/steps.h"
#include "names/collectives.h"

/* The op that completes an asynchronous collective takes less than this if it need not wait. */
#define SHORTEST_WAIT_PS (2 * MICROSECOND_PS)

struct attendee {
    uint64_t meeting; /* 0 if the others cannot be told */
    uint32_t start, end;
    struct range span; /* on the run's clock */
    enum collective_kind kind;
    bool receives;
};

struct attendees {
    VEC(struct attendee) all;
};

static uint64_t moment_key(uint32_t process, int64_t at_ps, bool is_end)
{
    return hash_mix(hash_mix(process, is_end), (uint64_t)at_ps);
}

static size_t first_run_from(const struct collective_runs *runs, int64_t at_ps)
{
    size_t low = 0;

    for (size_t high = runs->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (runs->all.items[middle].span.from_ps < at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* XLA's CPU devices are threads of one process. Each runs a program's op once at a time, so runs of one op that overlap
 * are of the devices that meet in it. `firsts` has, by collective, the first to come to its latest meeting. */
static void seat_thread(struct attendees *out, struct idmap *firsts, uint32_t collective)
{
    struct attendee *attendee = vec_last(&out->all);
    uint32_t first = idmap_get(firsts, collective);

    if (first == NONE || out->all.items[first].span.until_ps <= attendee->span.from_ps) {
        idmap_put(firsts, collective, (uint32_t)out->all.count - 1);
        return;
    }
    if (!out->all.items[first].meeting)
        out->all.items[first].meeting = hash_mix(first, collective);
    attendee->meeting = out->all.items[first].meeting;
}

static void list_device(struct attendees *out, const struct weaver *in, const struct idmap *nodes, uint32_t process,
                        int64_t shift)
{
    const struct collective_runs *runs = collective_runs_on(in->host, &in->host->processes.items[process]);
    struct idmap firsts = {0};

    for (size_t i = first_run_from(runs, in->range.from_ps);
         i < runs->all.count && runs->all.items[i].span.from_ps < in->range.until_ps; i++) {
        const struct collective_run *run = &runs->all.items[i];
        struct attendee attendee = {meeting_key(runs, run, shift),
                                    idmap_get(nodes, moment_key(process, run->span.from_ps, false)),
                                    idmap_get(nodes, moment_key(process, run->span.until_ps, true)),
                                    range_shift(run->span, in->host->offset_ps),
                                    runs->collectives.items[run->collective].facts.kind,
                                    run->receives};

        if (attendee.start == NONE || attendee.end == NONE || !graph_follows_in_chain(in->graph, attendee.end))
            continue;
        vec_push(&out->all, attendee);
        if (!is_device(&in->host->processes.items[process]) && *runs->collectives.items[run->collective].op->program)
            seat_thread(out, &firsts, run->collective);
    }
    idmap_free(&firsts);
}

static void list_host(struct attendees *out, const struct weaver *in, const struct run *run)
{
    int64_t shift = in->collectives.count ? step_shift(run, in->host) : 0;
    struct idmap nodes = {0};

    for (size_t i = 0; i < in->collectives.count; i++) {
        struct node_range op = in->collectives.items[i];
        uint32_t process = weaver_track(in, weaver_chain_of(in, op.first))->process;

        idmap_put(&nodes, moment_key(process, graph_time(in->graph, op.first), false), op.first);
        idmap_put(&nodes, moment_key(process, graph_time(in->graph, op.end), true), op.end);
    }
    for (uint32_t i = 0; in->collectives.count && i < in->host->processes.count; i++)
        if (in->host->processes.items[i].runs_ops)
            list_device(out, in, &nodes, i, shift);
    idmap_free(&nodes);
}

static int by_meeting(const void *left, const void *right)
{
    const struct attendee *a = left, *b = right;

    return a->meeting != b->meeting ? COMPARE(a->meeting, b->meeting) : COMPARE(a->start, b->start);
}

static bool is_asynchronous(const struct attendee *attendee)
{
    return attendee->end != attendee->start + 1;
}

/* If the device did not have to wait for an asynchronous one, nothing says when its transfer ended. */
static void end_after(struct graph *graph, const struct attendee *attendee, uint32_t from, int64_t transfer_ps)
{
    struct delay *own = &graph->nodes.items[attendee->end].delay;

    if (is_asynchronous(attendee) && graph_chain_gap_ps(graph, attendee->end) < SHORTEST_WAIT_PS)
        return;
    own->is_wait = true;
    graph_add_edge(graph, attendee->end, (struct edge){from, NONE, transfer_ps, {.doing = own->doing}, EDGE_DECIDES});
}

/* Whoever was there shortest came last, which holds whatever the hosts' clocks say. */
static void meet(struct graph *graph, const struct attendee *all, size_t count)
{
    const struct attendee *last = all;

    for (const struct attendee *it = all; it < all + count; it++)
        last = range_length(it->span) < range_length(last->span) ? it : last;
    graph_add_chain(graph, graph->chains.items[graph->nodes.items[last->start].chain].host, NULL);

    uint32_t meeting = graph_add_node(graph, graph_time(graph, last->start), (struct delay){.doing = DOING_UNKNOWN});

    for (const struct attendee *it = all; it < all + count; it++) {
        graph_add_edge(graph, meeting,
                       (struct edge){it->start, .gap_ps = range_length(it->span) - range_length(last->span),
                                     .delay.doing = DOING_UNKNOWN});
        end_after(graph, it, meeting, range_length(last->span));
    }
}

/* Where each may leave by itself, one waited for the last sender only if that came while it was there. */
static void pass_on(struct graph *graph, const struct attendee *all, size_t count)
{
    const struct attendee *last = NULL;

    for (const struct attendee *it = all; it < all + count; it++)
        if (!it->receives && (!last || it->span.from_ps > last->span.from_ps))
            last = it;
    for (const struct attendee *it = all; it < all + count; it++) {
        bool waited = last && last->span.from_ps > it->span.from_ps && last->span.from_ps < it->span.until_ps;
        const struct attendee *from = waited ? last : it;

        if (waited || is_asynchronous(it))
            end_after(graph, it, from->start, it->span.until_ps - from->span.from_ps);
    }
}

void weave_meetings(struct weaver *hosts, size_t count, const struct run *run)
{
    struct attendees attendees = {0};

    for (size_t i = 0; i < count; i++)
        list_host(&attendees, &hosts[i], run);
    vec_sort(&attendees.all, by_meeting);
    for (size_t first = 0, end; first < attendees.all.count; first = end) {
        const struct attendee *all = &attendees.all.items[first];

        for (end = first + 1; all->meeting && end < attendees.all.count && all[end - first].meeting == all->meeting;)
            end++;
        if (end - first > 1 && collective_ends_together(all->kind))
            meet(hosts->graph, all, end - first);
        else
            pass_on(hosts->graph, all, end - first);
    }
    free(attendees.all.items);
}
