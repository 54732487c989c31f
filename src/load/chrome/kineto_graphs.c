/* Joins the kernels of CUDA graphs to the calls that captured them. Those calls, and the events around them, are copied
 * to the end of the records, where they are on no track; a kernel then finds its operator as any other does. */
#include <inttypes.h>
#include <stdlib.h>

#include "load/chrome/graph_captures.h"
#include "load/chrome/kineto.h"

enum { MOST_STREAMS = 64 };

/* A launch of a graph. */
struct replay {
    uint32_t step; /* the server's annotation around it; or NONE */
    int64_t tokens;
    VEC(uint32_t) work; /* by stream, then by start */
};

struct served_step {
    const struct replay *replays;
    size_t count;
    struct graph_capture *capture;
};

struct joiner {
    struct kineto *kineto;
    VEC(struct replay) replays; /* by thread, then by start */
    VEC(struct served_step) steps;
    struct graph_captures captures;
    bool *is_needed;       /* by capture */
    struct idmap copies;   /* by capture and record */
    VEC(uint32_t) parents; /* of the copies */
    VEC(uint32_t) matched; /* for each call of the capture at hand, its work; or NONE */
};

bool kineto_is_graph_launch(const struct kineto *kineto, uint32_t index)
{
    return index != NONE && kineto_record(kineto, index)->category == CATEGORY_RUNTIME &&
           strstr(kineto_name(kineto, index), "GraphLaunch");
}

static struct replay replay_at(const struct kineto *kineto, uint32_t index)
{
    struct serving_step step;

    for (int depth = 0; index != NONE && depth < DEEPEST_CONTEXT; index = kineto->trace->parents[index], depth++)
        if (kineto_record(kineto, index)->category == CATEGORY_ANNOTATION &&
            serving_step_parse(kineto_name(kineto, index), &step) && step.tokens > 0)
            return (struct replay){.step = index, .tokens = step.tokens};
    return (struct replay){.step = NONE, .tokens = UNKNOWN};
}

static void find_replays(struct joiner *in)
{
    const struct trace *trace = in->kineto->trace;
    struct idmap by_correlation = {0};

    for (size_t place = 0; place < trace->span_count; place++) {
        uint32_t index = trace->order[place];

        /* The driver's call may show inside the runtime's. */
        if (kineto_is_graph_launch(in->kineto, index)) {
            if (!kineto_is_graph_launch(in->kineto, trace->parents[index]))
                vec_push(&in->replays, replay_at(in->kineto, index));
            idmap_put(&by_correlation, kineto_record(in->kineto, index)->link, (uint32_t)in->replays.count - 1);
        }
    }
    for (size_t place = 0; in->replays.count && place < trace->span_count; place++) {
        const struct record *record = kineto_record(in->kineto, trace->order[place]);
        uint32_t replay =
            record_is_device_work(record) && record->link ? idmap_get(&by_correlation, record->link) : NONE;

        if (replay != NONE)
            vec_push(&in->replays.items[replay].work, trace->order[place]);
    }
    idmap_free(&by_correlation);
}

static void choose_captures(struct joiner *in)
{
    for (size_t first = 0, end = 0; first < in->replays.count; first = end) {
        const struct replay *replays = &in->replays.items[first];

        while (end < in->replays.count && in->replays.items[end].step == replays->step)
            end++;

        struct graph_capture *capture =
            replays->step != NONE ? graph_capture_for(&in->captures, replays->tokens, end - first > 1) : NULL;

        vec_push(&in->steps, (struct served_step){replays, end - first, capture});
        if (capture)
            in->is_needed[capture - in->captures.all.items] = true;
    }
}

static void read_if_needed(void *context, size_t i)
{
    struct joiner *in = context;

    if (in->is_needed[i] && !is_cancelled(in->kineto->trace->progress))
        graph_capture_read(&in->captures.all.items[i]);
}

/* A copy or a fill may run as a kernel, but a kernel runs as nothing else. */
static bool may_be(const struct kineto *kineto, const struct graph_call *call, uint32_t work)
{
    return !call->is_kernel || (kineto_record(kineto, work)->category == CATEGORY_KERNEL &&
                                (!call->kernel || call->kernel == hash_text(kineto_name(kineto, work))));
}

/* Returns how many; the rest of the work is left over if there are too many. */
static size_t part_by_stream(const struct kineto *kineto, const struct replay *replay, struct extent *streams)
{
    size_t count = 0;

    for (size_t i = 0; i < replay->work.count; i++) {
        if (!i || kineto_record(kineto, replay->work.items[i])->thread !=
                      kineto_record(kineto, replay->work.items[i - 1])->thread) {
            if (count == MOST_STREAMS)
                break;
            streams[count++] = (struct extent){i, 0};
        }
        streams[count - 1].size++;
    }
    return count;
}

/* Each stream runs its work in the order of the calls. Among several streams, only names tell whose turn it is. */
static bool match_graph(struct joiner *in, const struct replay *replay, const struct graph_call *calls,
                        uint32_t *matched)
{
    struct extent streams[MOST_STREAMS];
    size_t count = part_by_stream(in->kineto, replay, streams);

    for (size_t n = 0; n < replay->work.count; n++) {
        struct extent *earliest = NULL;

        for (struct extent *it = streams; it < streams + count; it++) {
            uint32_t work = it->size ? replay->work.items[it->offset] : NONE;

            if (work != NONE && may_be(in->kineto, &calls[n], work) &&
                (!earliest || kineto_record(in->kineto, work)->start < kineto_record(in->kineto, matched[n])->start)) {
                earliest = it;
                matched[n] = work;
            }
        }
        if (!earliest || (count > 1 && calls[n].is_kernel && !calls[n].kernel))
            return false;
        earliest->offset++;
        earliest->size--;
    }
    return true;
}

/* NULL if the step agrees with its capture, and else how it does not. A launch whose work ran after the end of the
 * profile agrees with any graph. */
static const char *match_step(struct joiner *in, const struct served_step *step, struct arena *arena)
{
    const struct graph_capture *capture = step->capture;

    if (capture->problem)
        return capture->problem;
    if (capture->graphs.count != step->count)
        return arena_printf(arena, "it has %zu graphs, and the step launches %zu", capture->graphs.count, step->count);
    in->matched.count = 0;
    while (in->matched.count < capture->calls.count)
        vec_push(&in->matched, NONE);
    for (size_t i = 0; i < step->count; i++) {
        struct extent graph = capture->graphs.items[i];
        size_t ran = step->replays[i].work.count;

        if (ran && ran != graph.size)
            return arena_printf(arena, "a graph has %" PRIu64 " calls, and its launch ran %zu", graph.size, ran);
        if (ran &&
            !match_graph(in, &step->replays[i], capture->calls.items + graph.offset, in->matched.items + graph.offset))
            return "its kernels are others, or cannot be told apart on several streams";
    }
    return NULL;
}

static uint32_t copy_text(struct trace *into, const struct trace *from, uint32_t text)
{
    return text == NONE ? NONE
                        : intern_add(&into->records.texts, from->records.texts.all.items[text].bytes,
                                     from->records.texts.all.items[text].length);
}

/* With the calls around it. The capture's own annotation is no scope of the model. */
static uint32_t copy_call(struct joiner *in, const struct graph_capture *capture, uint32_t index, int depth)
{
    struct trace *trace = in->kineto->trace;
    const struct trace *from = &capture->trace;
    uint64_t key = (uint64_t)(capture - in->captures.all.items) << 32 | index;

    if (index == NONE || depth == DEEPEST_CONTEXT || idmap_get(&in->copies, key) != NONE)
        return idmap_get(&in->copies, key);

    struct record record = from->records.all.items[index];
    uint32_t parent = copy_call(in, capture, from->parents[index], depth + 1);

    if (record.category > CATEGORY_RUNTIME || captured_tokens(trace_text(from, record.name)) != UNKNOWN)
        return parent;
    record.phase = PHASE_DROPPED;
    record.link &= LINK_IS_BACKWARD;
    record.name = copy_text(trace, from, record.name);
    record.thread = copy_text(trace, from, record.thread);
    record.details = copy_text(trace, from, record.details);
    idmap_put(&in->copies, key, (uint32_t)trace->records.all.count);
    vec_push(&trace->records.all, record);
    vec_push(&in->parents, parent);
    return idmap_get(&in->copies, key);
}

static void join_steps(struct joiner *in)
{
    struct trace *trace = in->kineto->trace;
    struct host *host = trace->host;
    const char *first_misfit = NULL;
    int64_t misfits = 0, unsized = 0, borrowed = 0;

    for (const struct served_step *step = in->steps.items; step < in->steps.items + in->steps.count; step++) {
        const char *misfit = step->capture ? match_step(in, step, &in->captures.arena) : NULL;

        unsized += !step->capture;
        if (misfit && !misfits++)
            first_misfit = arena_printf(&host->arena, "some steps' graphs have no operators, since %s does not fit: %s",
                                        base_name(step->capture->path), misfit);
        if (!step->capture || misfit)
            continue;
        borrowed += step->capture->rank >= 0 && trace->rank >= 0 && step->capture->rank != trace->rank;
        for (size_t i = 0; i < in->matched.count; i++)
            if (in->matched.items[i] != NONE)
                idmap_put(&trace->captured, in->matched.items[i],
                          copy_call(in, step->capture, step->capture->calls.items[i].record, 0));
    }
    host_diagnose(host, SEVERITY_WARNING, "graph-misfit", misfits, first_misfit);
    host_diagnose(host, SEVERITY_NOTE, "graph-of-other-rank", borrowed,
                  "a rank with no capture of its own takes its graphs' operators from the first rank's");
    host_diagnose(
        host, SEVERITY_NOTE, "graph-not-captured", unsized,
        in->captures.all.count
            ? "some graphs have no operators: their step does not give its tokens, or no capture is that large"
        : in->captures.has_unsized ? "graphs have no operators, since nothing says for how many tokens each capture is"
                                   : "graphs have no operators or shapes; a server's come from the traces in "
                                     "capture_traces/ beside this file");
}

void kineto_join_graphs(struct kineto *kineto)
{
    struct trace *trace = kineto->trace;
    struct joiner in = {.kineto = kineto};
    size_t own = trace->records.all.count;

    find_replays(&in);
    if (!in.replays.count)
        return;
    in.captures = graph_captures_beside(trace->host->path, trace->rank);
    in.is_needed = xcalloc(in.captures.all.count, sizeof *in.is_needed);
    choose_captures(&in);
    parallel_for(in.captures.all.count, read_if_needed, &in);
    join_steps(&in);
    trace->parents = xrealloc(trace->parents, own + in.parents.count, sizeof *trace->parents);
    for (size_t i = 0; i < in.parents.count; i++)
        trace->parents[own + i] = in.parents.items[i];
    for (size_t i = 0; i < in.replays.count; i++)
        free(in.replays.items[i].work.items);
    graph_captures_free(&in.captures);
    idmap_free(&in.copies);
    free(in.replays.items);
    free(in.steps.items);
    free(in.is_needed);
    free(in.parents.items);
    free(in.matched.items);
}
