/* A chain for each track: a thread's stretches go by their innermost event, and a stream's are its work and the gaps.
 */
#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/path/weaver.h"
#include "analysis/trace/queues.h"
#include "analysis/trace/sweep.h"
#include "model/walk.h"

/* Old traces round times to this, so an event may outlast the one around it by as much. */
#define ROUNDING_PS MICROSECOND_PS
/* PyTorch's allocator asks after several events in a row too, and waits for none. */
#define SHORTEST_POLLING_PS (500 * MICROSECOND_PS)

enum { FEWEST_POLLS = 10 };

struct open_event {
    int64_t until_ps;
    uint32_t doing;
};

struct thread_walk {
    struct weaver *in;
    struct woven_thread *thread;
    VEC(struct open_event) open;
    struct event_ref region;
    uint32_t region_start;
    uint32_t blocked_in;            /* the label of the event before, if a wait begins with that; or NONE */
    uint32_t polls_lane, polls_end; /* the latest row of polls ends before this index */
    int64_t polls_until_ps;         /* its end, if it is a wait */
};

static enum call_order order_of(struct weaver *in, uint32_t label)
{
    if (!in->orders[label])
        in->orders[label] = (uint8_t)(1 + call_order_of(in->host->labels.items[label].name));
    return (enum call_order)(in->orders[label] - 1);
}

static bool is_awaiting(enum call_order order)
{
    return order == ORDER_AWAITS_ALL || order == ORDER_AWAITS_STREAM || order == ORDER_AWAITS_SOME;
}

static struct doing work_doing(const struct host *host, uint32_t label_id)
{
    const struct label *label = &host->labels.items[label_id];
    enum step_part part = work_parts_by_label(host)[label_id];
    bool brings_input = part == STEP_INPUT || label->copy == DIRECTION_TO_DEVICE;
    enum path_kind kind = part == STEP_COLLECTIVE ? PATH_COLLECTIVE : PATH_TRANSFER;

    return (struct doing){label->name,
                          host,
                          label,
                          label->op != NONE ? &host_ops(host)[label->op] : NULL,
                          NONE,
                          part == STEP_COMPUTE ? PATH_COMPUTE : kind,
                          TRAIT_WORK | (brings_input ? TRAIT_INPUT : 0),
                          false};
}

static bool is_host_work(const struct weaver *in, const struct walk_step *event)
{
    const struct op *op = walk_label(event)->op != NONE ? &host_ops(in->host)[walk_label(event)->op] : NULL;

    return event->track->runs_ops && op && op->role != ROLE_CONTAINER && op->role != ROLE_PIPELINE;
}

static struct doing call_doing(struct weaver *in, const struct walk_step *event, uint32_t outer_id)
{
    const struct label *label = walk_label(event);
    struct doing outer = in->graph->doings.items[outer_id], doing = outer;
    enum activity activity = classify(&in->classifier, event->label);
    bool is_driver = label->flags & LABEL_LAUNCH, is_busy = outer.traits & (TRAIT_INPUT | TRAIT_COMPILE);
    bool waits = activity == ACTIVITY_WAIT || is_awaiting(order_of(in, event->label));

    if (is_host_work(in, event) && !is_busy && activity > ACTIVITY_WAIT) {
        doing = work_doing(in->host, event->label);
    } else if (!(outer.traits & TRAIT_WORK)) {
        doing.marks_step = (label->flags & LABEL_STEP_MARKER) || track_find_tag(event->track, event->ref, TAG_ROOT);
        doing.name = doing.marks_step ? in->graph->doings.items[DOING_NO_EVENT].name : label->name;
        doing.kind = activity == ACTIVITY_LAUNCH ? PATH_LAUNCH : outer.kind;
        doing.traits |= label->op != NONE || is_driver ? TRAIT_OPERATOR : 0;
        doing.traits |= activity == ACTIVITY_COMPILE ? TRAIT_COMPILE : 0;
        /* A loader that waits for its workers is busy with input, for all that the step can tell. */
        doing.traits |= waits && (is_driver || !is_busy) ? TRAIT_WAIT : 0;
        doing.traits |= activity == ACTIVITY_INPUT || activity == ACTIVITY_LOADER ? TRAIT_INPUT : 0;
    }
    doing.host = in->host;
    doing.label = label;
    doing.outer = outer_id;
    return doing;
}

/* A training loop may well be in a file called data.py, and a step is never part of the input. */
static void forget_input(struct thread_walk *walk)
{
    for (size_t i = 0; i < walk->open.count; i++)
        walk->in->graph->doings.items[walk->open.items[i].doing].traits &= ~(unsigned)TRAIT_INPUT;
}

/* The outer doing is NONE for a device's work. */
static uint32_t doing_of(struct weaver *in, const struct walk_step *event, uint32_t outer)
{
    uint64_t key = (uint64_t)outer << 32 | event->label;
    uint32_t doing = idmap_get(&in->doings, key);

    if (doing == NONE) {
        struct doing made = outer == NONE ? work_doing(in->host, event->label) : call_doing(in, event, outer);

        idmap_put(&in->doings, key, doing = (uint32_t)in->graph->doings.count);
        vec_push(&in->graph->doings, made);
    }
    return doing;
}

static uint32_t as_wait(struct weaver *in, uint32_t doing)
{
    struct doing waiting = in->graph->doings.items[doing];

    waiting.traits |= TRAIT_WAIT;
    vec_push(&in->graph->doings, waiting);
    return (uint32_t)in->graph->doings.count - 1;
}

static uint32_t innermost(const struct thread_walk *walk)
{
    return walk->open.count ? vec_last(&walk->open)->doing : DOING_NO_EVENT;
}

/* Returns the node at that time. Moments that coincide are one node. */
static uint32_t reach(struct thread_walk *walk, int64_t at_ps)
{
    struct graph *graph = walk->in->graph;
    const struct chain *chain = vec_last(&graph->chains);
    uint32_t doing = innermost(walk);

    if (chain->end > chain->first && at_ps <= graph_time(graph, chain->end - 1))
        return chain->end - 1;
    return graph_add_node(graph, at_ps,
                          (struct delay){0, doing, .is_wait = graph->doings.items[doing].traits & TRAIT_WAIT});
}

static void close_until(struct thread_walk *walk, int64_t at_ps)
{
    for (; walk->open.count && vec_last(&walk->open)->until_ps <= at_ps; walk->open.count--)
        reach(walk, vec_last(&walk->open)->until_ps);
}

/* An instant needs a node only where something starts from it. */
static void pass_instant(struct thread_walk *walk, const struct walk_step *event)
{
    uint32_t flags = walk_label(event)->flags;

    if (flags & (LABEL_REGION_START | LABEL_REGION_STOP)) {
        walk->region = flags & LABEL_REGION_START ? event->ref : NO_EVENT;
        walk->region_start = NONE;
    } else if (walk->open.count && track_find_tag(event->track, event->ref, TAG_PRODUCER)) {
        reach(walk, event->span.from_ps);
    }
}

static bool is_in_operator(const struct thread_walk *walk)
{
    const struct label *label = walk->in->graph->doings.items[innermost(walk)].label;

    return label && label->op != NONE;
}

static void note_event(struct thread_walk *walk, const struct walk_step *event, uint32_t start)
{
    struct weaver *in = walk->in;
    enum call_order order = order_of(in, event->label);
    uint32_t thread = (uint32_t)(walk->thread - in->threads.items);

    if (!walk->open.count) {
        if (walk->region.lane != NONE)
            walk->region_start = start;
        vec_push(&in->tasks,
                 (struct task){thread, start, event->ref, walk->region, walk->region_start, order == ORDER_FOR_CALLER});
        walk->region = NO_EVENT;
    }
    if (order != ORDER_NONE && order != ORDER_FOR_CALLER && order != ORDER_POLLS)
        vec_push(&in->calls, (struct ordering_call){thread, event->ref, order});
    /* Operators that call the driver to launch call it to wait too, unless they are TensorFlow's eager ones. */
    walk->thread->syncs_by_driver |= (walk_label(event)->flags & LABEL_LAUNCH) &&
                                     (is_awaiting(order) || (!in->host->has_eager_ops && is_in_operator(walk)));
    walk->thread->launches |= classify(&in->classifier, event->label) == ACTIVITY_LAUNCH;
}

/* XLA writes a wait for a future as two short events of one name, which are linked. The wait is between them. */
static void bridge_wait(struct thread_walk *walk, const struct walk_step *event, int64_t from_ps)
{
    bool is_wait = classify(&walk->in->classifier, event->label) == ACTIVITY_WAIT;

    if (event->label == walk->blocked_in && track_find_tag(event->track, event->ref, TAG_CONSUMER)) {
        uint32_t doing = doing_of(walk->in, event, innermost(walk));

        vec_push(&walk->open, (struct open_event){from_ps, doing});
        close_until(walk, from_ps);
    }
    walk->blocked_in = is_wait && track_find_tag(event->track, event->ref, TAG_PRODUCER) ? event->label : NONE;
}

static void open_event(struct thread_walk *walk, const struct walk_step *event, struct range span)
{
    struct weaver *in = walk->in;
    uint32_t start = reach(walk, span.from_ps);

    note_event(walk, event, start);
    /* An annotation starts inside the Python frame that enters it, and outlasts that. */
    while (walk->open.count && vec_last(&walk->open)->until_ps + ROUNDING_PS < span.until_ps)
        walk->open.count--;
    if (walk->open.count)
        span.until_ps = MIN(span.until_ps, vec_last(&walk->open)->until_ps);
    if (walk_label(event)->flags & LABEL_STEP_MARKER)
        forget_input(walk);

    uint32_t doing = doing_of(in, event, innermost(walk));

    if (span.until_ps == walk->polls_until_ps && order_of(in, event->label) == ORDER_POLLS)
        doing = as_wait(in, doing);
    vec_push(&walk->open, (struct open_event){span.until_ps, doing});
    walk->thread->takes_part |= (in->graph->doings.items[doing].traits & TRAIT_WORK) != 0;
    if (in->graph->doings.items[doing].kind == PATH_COLLECTIVE)
        vec_push(&in->collectives, (struct node_range){start, reach(walk, span.until_ps)});
}

static bool work_ends_in(const struct host *host, struct range span)
{
    for (const struct track *track = host->tracks.items; track < host->tracks.items + host->tracks.count; track++) {
        uint32_t first = track->runs_ops && track->shown_lanes && is_device(track_process(host, track))
                             ? lane_first_touching(track->lanes, span.from_ps)
                             : NONE;

        if (first != NONE && first < track->lanes->count && lane_span(track->lanes, first).until_ps <= span.until_ps)
            return true;
    }
    return false;
}

static bool is_in_poll(const struct thread_walk *walk)
{
    const struct label *outer = walk->in->graph->doings.items[innermost(walk)].label;

    return outer && order_of(walk->in, (uint32_t)(outer - walk->in->host->labels.items)) == ORDER_POLLS;
}

/* A row of polls with nothing between them is one wait, if work ends between its last two. False for a poll that is
 * part of an earlier one, or of its wait. */
static bool join_polls(struct thread_walk *walk, const struct walk_step *event, struct range *span)
{
    if (is_in_poll(walk))
        return false;
    if (event->ref.lane == walk->polls_lane && event->ref.index < walk->polls_end)
        return span->from_ps >= walk->polls_until_ps;

    int64_t outer_until_ps = walk->open.count ? vec_last(&walk->open)->until_ps : walk->in->range.until_ps;
    struct event_ref last = event->ref, next = {last.lane, last.index + 1};

    for (; next.index < event->lane->count && track_label_id(event->track, next) == event->label &&
           track_span(event->track, next).until_ps <= outer_until_ps;
         next.index++)
        last = next;
    walk->polls_lane = last.lane;
    walk->polls_end = next.index;
    walk->polls_until_ps = track_span(event->track, last).until_ps;
    if (next.index - event->ref.index < FEWEST_POLLS || walk->polls_until_ps - span->from_ps < SHORTEST_POLLING_PS ||
        !work_ends_in(walk->in->host, (struct range){lane_start(event->lane, last.index - 1), walk->polls_until_ps}))
        walk->polls_until_ps = INT64_MIN;
    else
        span->until_ps = walk->polls_until_ps;
    return true;
}

static bool is_in_collective(const struct thread_walk *walk)
{
    return walk->in->graph->doings.items[innermost(walk)].kind == PATH_COLLECTIVE;
}

static void weave_thread(struct weaver *in, const struct track *track)
{
    uint32_t chain = in->chains[track - in->host->tracks.items] = graph_add_chain(in->graph, in->host, track);

    vec_push(&in->threads, (struct woven_thread){.chain = chain});

    struct thread_walk thread = {in, vec_last(&in->threads), .region = NO_EVENT, .region_start = NONE,
                                 .blocked_in = NONE};
    struct walk walk = {0};
    struct walk_step event;

    for (walk_add(&walk, track, in->range); walk_next(&walk, &event);) {
        struct range span = range_clip(event.span, in->range);
        uint32_t flags = walk_label(&event)->flags;

        close_until(&thread, span.from_ps);
        if ((flags & LABEL_ASYNC) || is_in_collective(&thread))
            continue;
        if (order_of(in, event.label) == ORDER_POLLS && !join_polls(&thread, &event, &span))
            continue;
        bridge_wait(&thread, &event, span.from_ps);
        if (range_length(span) || (flags & (LABEL_LAUNCH | LABEL_OP_END)))
            open_event(&thread, &event, span);
        else
            pass_instant(&thread, &event);
    }
    close_until(&thread, INT64_MAX);
    free(thread.open.items);
}

static void find_call(struct weaver *in, const struct walk_step *event, struct work *work)
{
    const struct link_end *launch = launch_behind(in->host, event->track, event->ref);
    struct woven_thread *thread = launch ? weaver_thread(in, in->chains[launch->track]) : NULL;

    if (!thread)
        return;

    const struct track *track = &in->host->tracks.items[launch->track];
    struct range span = track_span(track, launch->ref);

    work->call = span.from_ps < in->range.until_ps ? graph_node_at(in->graph, thread->chain, span.from_ps) : NONE;
    work->call_label = track_label_id(track, launch->ref);
    work->returns_ps = span.until_ps;
    work->launched_ps = MAX(work->launched_ps, span.from_ps);
    thread->takes_part = true;
}

/* Where work overlaps on one stream, the earlier has the time. The launch is the event's, unless that is NULL. */
static struct work *add_work(struct weaver *in, struct range span, uint32_t doing, const struct walk_step *launched)
{
    struct woven_stream *stream = vec_last(&in->streams);
    bool is_first = stream->end == stream->first;
    int64_t from_ps =
        is_first ? span.from_ps : MAX(span.from_ps, graph_time(in->graph, vec_last(&in->works)->start + 1));
    struct work work = {.call = NONE, .launched_ps = is_first ? INT64_MIN : vec_last(&in->works)->launched_ps};

    work.start = graph_add_node(in->graph, from_ps, (struct delay){0, DOING_QUEUE_GAP, .is_wait = true});
    graph_add_node(in->graph, MAX(from_ps, span.until_ps), (struct delay){.doing = doing});
    if (launched)
        find_call(in, launched, &work);
    if (in->graph->doings.items[doing].kind == PATH_COLLECTIVE)
        vec_push(&in->collectives, (struct node_range){work.start, work.start + 1});
    vec_push(&in->works, work);
    stream->end++;
    return vec_last(&in->works);
}

static bool has_events_in(const struct track *track, struct range span)
{
    uint32_t first = track->shown_lanes ? lane_first_touching(track->lanes, span.from_ps) : 0;

    return track->shown_lanes && first < track->lanes->count && lane_start(track->lanes, first) < span.until_ps;
}

static bool holds_ops(const struct weaver *in, const struct walk_step *event)
{
    uint32_t op = walk_label(event)->op;

    return op != NONE && host_ops(in->host)[op].role == ROLE_CONTAINER &&
           track_first_child(event->track, event->ref).lane != NONE;
}

static void end_program(struct weaver *in, int64_t *until_ps)
{
    if (*until_ps != UNKNOWN)
        add_work(in, (struct range){*until_ps, *until_ps}, DOING_QUEUE_GAP, NULL)->may_be_awaited = true;
    *until_ps = UNKNOWN;
}

/* The programs are those of a core, or NULL. */
static void weave_stream(struct weaver *in, const struct track *track, const struct track *programs)
{
    uint32_t chain = in->chains[track - in->host->tracks.items] = graph_add_chain(in->graph, in->host, track);
    int64_t program_until_ps = UNKNOWN;
    struct walk walk = {0};
    struct walk_step event;

    vec_push(&in->streams, (struct woven_stream){chain, (uint32_t)in->works.count, (uint32_t)in->works.count});
    if (programs)
        walk_add_lane(&walk, programs, 0, in->range);
    for (walk_add(&walk, track, in->range); walk_next(&walk, &event);) {
        bool is_program = programs && event.track == programs;

        if (is_program || event.span.from_ps >= program_until_ps)
            end_program(in, &program_until_ps);
        if (is_program && has_events_in(track, event.span)) {
            add_work(in, (struct range){event.span.from_ps, event.span.from_ps}, DOING_QUEUE_GAP, &event);
            program_until_ps = event.span.until_ps;
        } else if (!(walk_label(&event)->flags & LABEL_ASYNC) && !holds_ops(in, &event)) {
            bool is_whole = program_until_ps == UNKNOWN;

            add_work(in, event.span, doing_of(in, &event, NONE), is_whole ? &event : NULL)->may_be_awaited = is_whole;
        }
    }
    end_program(in, &program_until_ps);
}

static const struct track *programs_of(const struct host *host, const struct track *ops)
{
    const struct process *process = track_process(host, ops);

    for (uint32_t i = process->first_track; ops->role == TRACK_OPS && i < process->first_track + process->track_count;
         i++)
        if (host->tracks.items[i].role == TRACK_MODULES && host->tracks.items[i].shown_lanes)
            return &host->tracks.items[i];
    return NULL;
}

void weave_tracks(struct weaver *in)
{
    const struct host *host = in->host;
    const struct track *end = host->tracks.items + host->tracks.count;

    in->first_thread_chain = (uint32_t)in->graph->chains.count;
    for (const struct track *track = host->tracks.items; track < end; track++)
        if (track->role == TRACK_THREAD && track_process(host, track)->kind == PROCESS_HOST &&
            !is_pipeline_thread(track))
            weave_thread(in, track);
    for (const struct track *track = host->tracks.items; track < end; track++)
        if (track->runs_ops && is_device(track_process(host, track)))
            weave_stream(in, track, programs_of(host, track));
}
