/* The edges that lead to a device's work, and from it back to the calls that wait for it. */
#include <stdlib.h>

#include "analysis/path/weaver.h"
#include "base/order.h"

/* A driver lets a launch wait once about 1,024 are in flight. To take one for a wait that was none does little harm,
 * since it only keeps the host from running further ahead. */
enum { FULL_QUEUE = 512 };

struct usual {
    int64_t launch_ps, gap_ps;
};

/* The works that have a launch, by thread and then in order of launch. */
struct launches {
    VEC(const struct work *) all;
};

static int64_t start_ps(const struct weaver *in, const struct work *work)
{
    return graph_time(in->graph, work->start);
}

static int64_t end_ps(const struct weaver *in, const struct work *work)
{
    return graph_time(in->graph, work->start + 1);
}

/* Each is measured where the other cannot have mattered. */
static struct usual usual_delays(const struct weaver *in)
{
    VEC(int64_t) launches = {0}, gaps = {0};

    for (size_t i = 0; i < in->works.count; i++) {
        const struct work *work = &in->works.items[i];

        if (work->call == NONE || !graph_follows_in_chain(in->graph, work->start))
            continue;
        if (work->returns_ps > end_ps(in, work - 1))
            vec_push(&launches, MAX(start_ps(in, work) - work->returns_ps, 0));
        else if (work->returns_ps + SOON_PS < end_ps(in, work - 1))
            vec_push(&gaps, graph_chain_gap_ps(in->graph, work->start));
    }

    struct usual usual = {median_of(launches.items, launches.count), median_of(gaps.items, gaps.count)};

    free(launches.items);
    free(gaps.items);
    return (struct usual){MIN(usual.launch_ps, SOON_PS), MIN(usual.gap_ps, SOON_PS)};
}

/* Work may start before its launch returns, as a graph's first kernels do. */
static void follow_launch(struct weaver *in, const struct work *work, struct usual usual)
{
    uint32_t from =
        graph_node_at(in->graph, weaver_chain_of(in, work->call), MIN(work->returns_ps, start_ps(in, work)));

    if (from == NONE || from < work->call)
        from = work->call;
    if (start_ps(in, work) < work->returns_ps)
        weaver_follow(in, from, work->start, 0);
    else
        graph_join(in->graph, from, work->start, (struct delay){usual.launch_ps, DOING_LAUNCH_DELAY, .is_wait = true},
                   0);
}

/* The end of the call's stretch in which the moment lies, or of its first if the moment is earlier; NONE if the call
 * has no stretch. */
static uint32_t stretch_of_call(const struct weaver *in, uint32_t chain, struct range call, int64_t at_ps)
{
    uint32_t before = graph_node_at(in->graph, chain, MAX(at_ps - 1, call.from_ps));
    uint32_t last = graph_node_at(in->graph, chain, call.until_ps);

    return before != NONE && before < last ? before + 1 : NONE;
}

static uint32_t hold_call(struct weaver *in, uint32_t chain, struct range call, const struct work *awaited,
                          unsigned flags)
{
    uint32_t stretch = awaited ? stretch_of_call(in, chain, call, end_ps(in, awaited)) : NONE;

    if (stretch != NONE)
        weaver_await(in, awaited->start + 1, stretch, flags);
    return stretch;
}

static struct range call_span(const struct weaver *in, const struct work *work)
{
    return (struct range){graph_time(in->graph, work->call), work->returns_ps};
}

/* A copy to or from pageable memory holds its call, whatever that is named. One to the device lets it go early. */
static void await_copy(struct weaver *in, const struct work *copy, int64_t fastest_ps)
{
    struct range call = call_span(in, copy), span = {start_ps(in, copy), end_ps(in, copy)};
    uint32_t chain = weaver_chain_of(in, copy->call), last = graph_node_at(in->graph, chain, call.until_ps);
    bool is_slow = range_length(call) > MIN(fastest_ps, SOON_PS) + SOON_PS;

    if (span.until_ps <= call.until_ps) {
        if (is_slow || weaver_doing(in, copy->start + 1)->label->copy == DIRECTION_TO_HOST)
            hold_call(in, chain, call, copy, EDGE_SYNC);
    } else if (is_slow && range_middle(span) < graph_time(in->graph, last) && last > copy->call) {
        in->graph->nodes.items[last].delay.is_wait = true;
        graph_join(in->graph, copy->start, last,
                   (struct delay){.doing = in->graph->nodes.items[copy->start + 1].delay.doing}, EDGE_SYNC);
    }
}

static void await_room(struct weaver *in, const struct woven_stream *stream, const struct work *work,
                       int64_t fastest_ps)
{
    struct range call = call_span(in, work);

    if (range_length(call) <= 2 * fastest_ps || work - in->works.items < stream->first + FULL_QUEUE ||
        end_ps(in, work - FULL_QUEUE) < call.from_ps || work[-1].call == work->call)
        return;

    const struct work *freed = stream_last_done(in, stream, call.from_ps - 1, call.until_ps);
    uint32_t stretch = freed && end_ps(in, freed) > call.from_ps
                           ? hold_call(in, weaver_chain_of(in, work->call), call, freed, EDGE_INFERRED | EDGE_DECIDES)
                           : NONE;

    if (stretch != NONE)
        in->graph->nodes.items[stretch].delay.own_ps = fastest_ps;
}

/* By label. Most launches of a trace may be blocked, so their median would say nothing. */
static int64_t *fastest_calls(const struct weaver *in)
{
    int64_t *fastest_ps = xcalloc(in->host->labels.count, sizeof *fastest_ps);

    for (size_t i = 0; i < in->works.count; i++) {
        const struct work *work = &in->works.items[i];
        int64_t length_ps = work->call != NONE ? range_length(call_span(in, work)) : 0;

        if (length_ps && (!fastest_ps[work->call_label] || length_ps < fastest_ps[work->call_label]))
            fastest_ps[work->call_label] = length_ps;
    }
    return fastest_ps;
}

static void weave_launches(struct weaver *in, struct usual usual)
{
    int64_t *fastest_ps = fastest_calls(in);

    for (size_t s = 0; s < in->streams.count; s++) {
        const struct woven_stream *stream = &in->streams.items[s];

        for (size_t i = stream->first; i < stream->end; i++) {
            const struct work *work = &in->works.items[i];
            const struct label *label = weaver_doing(in, work->start + 1)->label;

            in->graph->nodes.items[work->start].delay.own_ps = usual.gap_ps;
            if (work->may_be_awaited)
                vec_push(&in->work_endings.all, (struct ending){end_ps(in, work), work->start + 1});
            if (work->call == NONE)
                continue;
            follow_launch(in, work, usual);
            if (label && label->copy)
                await_copy(in, work, fastest_ps[work->call_label]);
            if (label)
                await_room(in, stream, work, fastest_ps[work->call_label]);
        }
    }
    endings_sort(&in->work_endings);
    free(fastest_ps);
}

static int by_launch(const void *left, const void *right)
{
    const struct work *a = *(const struct work *const *)left, *b = *(const struct work *const *)right;

    return a->call != b->call ? COMPARE(a->call, b->call) : COMPARE(a, b);
}

static struct launches list_launches(const struct weaver *in)
{
    struct launches launches = {0};

    for (size_t i = 0; in->calls.count && i < in->works.count; i++)
        if (in->works.items[i].call != NONE)
            vec_push(&launches.all, &in->works.items[i]);
    sort(launches.all.items, launches.all.count, sizeof(const struct work *), by_launch);
    return launches;
}

/* What the node's thread launches next from there on, or launched last before it; or NULL. */
static const struct work *launch_beside(const struct weaver *in, const struct launches *launches, uint32_t node,
                                        bool is_next)
{
    size_t low = 0;

    for (size_t high = launches->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (launches->all.items[middle]->call < node)
            low = middle + 1;
        else
            high = middle;
    }

    const struct work *work = low - !is_next < launches->all.count ? launches->all.items[low - !is_next] : NULL;

    return work && weaver_chain_of(in, work->call) == weaver_chain_of(in, node) ? work : NULL;
}

static void follow_stream(struct weaver *in, uint32_t awaited_end, const struct work *work, unsigned flags)
{
    graph_join(in->graph, awaited_end, work->start, in->graph->nodes.items[work->start].delay, flags);
}

static bool share_device(const struct weaver *in, uint32_t chain, uint32_t other)
{
    return chain != other && weaver_track(in, chain)->process == weaver_track(in, other)->process;
}

/* The call names neither stream, so the thread's next launch waits for what it could have waited for. */
static void infer_stream_wait(struct weaver *in, const struct work *held, int64_t asked_ps)
{
    for (size_t i = 0; held && i < MIN(in->streams.count, MOST_STREAMS); i++) {
        const struct woven_stream *other = &in->streams.items[i];
        const struct work *awaited = share_device(in, other->chain, weaver_chain_of(in, held->start))
                                         ? stream_last_done(in, other, asked_ps, start_ps(in, held))
                                         : NULL;

        if (awaited)
            follow_stream(in, awaited->start + 1, held, EDGE_INFERRED);
    }
}

/* The last work of a launch, or its first; NULL if the graph has none. */
static const struct work *work_tagged(const struct weaver *in, const struct launches *launches, const struct tag *tag,
                                      bool is_first)
{
    struct link_ends calls = links_across(in->host, &(struct tag){tag->value, tag->type, TAG_CONSUMER, true});
    uint32_t chain = calls.count ? in->chains[calls.items->track] : NONE;
    uint32_t node =
        chain != NONE ? graph_node_at(in->graph, chain, track_start(weaver_track(in, chain), calls.items->ref)) : NONE;
    const struct work *work = node != NONE ? launch_beside(in, launches, node + !is_first, is_first) : NULL;

    return work && work->call == node ? work : NULL;
}

/* False if the file does not say what the call waits for. */
static bool weave_stated_wait(struct weaver *in, const struct launches *launches, const struct ordering_call *call)
{
    uint32_t chain = in->threads.items[call->thread].chain;
    const struct track *track = weaver_track(in, chain);
    const struct tag *awaits = track_find_tag(track, call->ref, TAG_AWAITS),
                     *holds = track_find_tag(track, call->ref, TAG_HOLDS);
    const struct work *awaited = awaits ? work_tagged(in, launches, awaits, false) : NULL,
                      *held = holds ? work_tagged(in, launches, holds, true) : NULL;

    if (call->order != ORDER_HOLDS_STREAM)
        hold_call(in, chain, track_span(track, call->ref), awaited, EDGE_SYNC);
    else if (awaited && held)
        follow_stream(in, awaited->start + 1, held, 0);
    return awaits;
}

static void weave_call(struct weaver *in, const struct launches *launches, const struct ordering_call *call)
{
    uint32_t chain = in->threads.items[call->thread].chain;
    struct range span = range_clip(track_span(weaver_track(in, chain), call->ref), in->range);
    uint32_t node = graph_node_at(in->graph, chain, span.from_ps);

    if (weave_stated_wait(in, launches, call))
        return;
    if (call->order == ORDER_HOLDS_STREAM) {
        infer_stream_wait(in, launch_beside(in, launches, node, true), span.from_ps);
    } else if (call->order == ORDER_AWAITS_STREAM) {
        const struct work *last = launch_beside(in, launches, node, false);

        hold_call(in, chain, span, last && end_ps(in, last) <= span.until_ps ? last : NULL, EDGE_SYNC | EDGE_INFERRED);
    } else if (call->order == ORDER_AWAITS_ALL || call->order == ORDER_DRAINS) {
        for (size_t i = 0; i < MIN(in->streams.count, MOST_STREAMS); i++) {
            const struct work *last = stream_last_done(in, &in->streams.items[i], span.until_ps, span.until_ps);
            /* To free nothing does not wait, so only the times can tell. */
            bool is_awaited =
                last && last->may_be_awaited && (call->order == ORDER_AWAITS_ALL || end_ps(in, last) > span.from_ps);

            hold_call(in, chain, span, is_awaited ? last : NULL, EDGE_SYNC);
        }
    }
}

/* Work that starts late, just after work on another stream ended, waited for it. */
static void infer_late_start(struct weaver *in, const struct work *work)
{
    int64_t late_ps = graph_least_gap_ps(in->graph, work->start);
    size_t count = late_ps > SOON_PS ? endings_until(&in->work_endings, start_ps(in, work)) : 0;

    for (size_t i = count; i > 0 && count - i < MOST_LOOKED_BACK; i--) {
        const struct ending *ending = &in->work_endings.all.items[i - 1];

        if (start_ps(in, work) - ending->at_ps > MIN(late_ps / 2, 5 * SOON_PS))
            return;
        if (share_device(in, weaver_chain_of(in, ending->node), weaver_chain_of(in, work->start))) {
            follow_stream(in, ending->node, work, EDGE_INFERRED);
            return;
        }
    }
}

void weave_streams(struct weaver *in)
{
    struct launches launches = list_launches(in);

    weave_launches(in, usual_delays(in));
    for (size_t i = 0; i < in->calls.count; i++)
        weave_call(in, &launches, &in->calls.items[i]);
    for (size_t i = 0; i < in->works.count; i++)
        infer_late_start(in, &in->works.items[i]);
    free(launches.all.items);
}
