#include "analysis/path/step_graph.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/path/weaver.h"
#include "analysis/trace/steps.h"
#include "base/builder.h"

struct maker {
    struct request *request;
    struct step_graph out;
    VEC(struct weaver) hosts;
    VEC(const struct step_row *) sources; /* in step with the rows; NULL where the range stands for a step */
};

static bool has_events(const struct host *host)
{
    return host->has & HAS_EVENTS;
}

static bool can_graph(const struct step_row *row)
{
    return row->process && has_events(row->host);
}

static bool is_graphed(const struct host *host, const struct track *track)
{
    return track->runs_ops || (track->role == TRACK_THREAD && track_process(host, track)->kind == PROCESS_HOST);
}

static int64_t events_in(const struct run *run, struct range range)
{
    int64_t count = 0;

    for (size_t h = 0; h < run->hosts.count; h++) {
        const struct host *host = run->hosts.items[h];
        struct range own = range_shift(range, -host->offset_ps);

        for (size_t i = 0; i < host->tracks.count; i++) {
            const struct track *track = &host->tracks.items[i];

            for (uint32_t lane = 0; is_graphed(host, track) && lane < track->shown_lanes; lane++)
                count += (int64_t)lane_first_starting(&track->lanes[lane], own.until_ps) -
                         lane_first_starting(&track->lanes[lane], own.from_ps);
        }
    }
    return MAX(count, 0);
}

int64_t events_per_step(struct request *request)
{
    const struct step_table *table = request_steps(request);
    struct range range = table->step_count ? NO_TIME : request->range;

    for (size_t i = 0; i < table->step_count; i++)
        range = range_union(range, table->steps[i].window);
    return range_length(range) ? events_in(request->run, range) / (int64_t)MAX(table->step_count, 1) : 0;
}

static void add_step(struct maker *in, const struct run_step *step)
{
    const struct step_table *table = request_steps(in->request);
    struct graphed_step graphed = {step, step->kind, (uint32_t)in->out.rows.count, 0, !step->partial};

    for (size_t i = 0; !graphed.counts && i < table->kind_count; i++)
        graphed.counts = step_counts(&table->kinds[i], step);
    for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++) {
        if (can_graph(row)) {
            vec_push(&in->out.rows, (struct graphed_row){row->host, step_row_window(row), NONE, NONE});
            vec_push(&in->sources, row);
        }
    }
    graphed.end_row = (uint32_t)in->out.rows.count;
    if (graphed.end_row > graphed.first_row)
        vec_push(&in->out.steps, graphed);
}

static size_t middle_step(const struct step_table *table, int64_t around_ps)
{
    const struct run_step *middle = around_ps == UNKNOWN ? table->kinds->first : table->steps;

    for (int64_t i = 0; around_ps == UNKNOWN && i < (table->kinds->count + table->kinds->partial_count) / 2; i++)
        middle = middle->next_of_kind;
    while (middle + 1 < table->steps + table->step_count && middle->window.until_ps <= around_ps)
        middle++;
    return (size_t)(middle - table->steps);
}

static void choose_steps(struct maker *in, int64_t most_events, int64_t around_ps)
{
    const struct step_table *table = request_steps(in->request);
    size_t count = MIN((size_t)MAX(most_events / MAX(events_per_step(in->request), 1), 1), table->step_count);
    size_t first = MIN(MAX(middle_step(table, around_ps), count / 2) - count / 2, table->step_count - count);
    struct idmap counted = {0};

    in->out.is_sample = count < table->step_count;
    for (size_t i = first; i < first + count; i++)
        add_step(in, &table->steps[i]);
    for (size_t i = 0; i < in->out.steps.count; i++)
        if (in->out.steps.items[i].counts)
            idmap_put(&counted, hash_text(in->out.steps.items[i].kind), 0);
    for (size_t i = 0; i < table->kind_count; i++)
        if (idmap_get(&counted, hash_text(table->kinds[i].name)) != NONE)
            vec_push(&in->out.kinds, table->kinds[i].name);
    idmap_free(&counted);
}

static void choose_range(struct maker *in)
{
    struct request *request = in->request;

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];
        struct range span = NO_TIME;

        for (size_t i = 0; i < host->tracks.count; i++) {
            const struct track *track = &host->tracks.items[i];

            if (track->runs_ops && track->event_count && request_has_process(request, track_process(host, track)))
                span = range_union(span, track->span);
        }
        span = range_clip(span, request_range(request, host));
        if (has_events(host) && request_has_host(request, host) && range_length(span)) {
            vec_push(&in->out.rows, (struct graphed_row){host, span, NONE, NONE});
            vec_push(&in->sources, NULL);
        }
    }
    if (in->out.rows.count) {
        vec_push(&in->out.kinds, "all");
        vec_push(&in->out.steps,
                 (struct graphed_step){NULL, *in->out.kinds.items, 0, (uint32_t)in->out.rows.count, true});
    }
}

/* With the step before, during which a host that runs ahead launches this one's work. */
static struct range range_for(const struct step_row *row)
{
    const struct steps *steps = host_steps(row->host);
    const struct step *before = &steps->all.items[row->index - (row->index > 0)];

    return range_union(range_union(step_row_window(row), step_window(steps, before, NULL)), before->marker);
}

/* A host that is out of scope may still keep the others waiting. */
static void open_hosts(struct maker *in)
{
    const struct run *run = in->request->run;
    struct range *ranges = xcalloc(run->hosts.count, sizeof *ranges), whole = NO_TIME;
    struct idmap places = {0};

    for (uint32_t h = 0; h < run->hosts.count; h++) {
        idmap_put(&places, (uintptr_t)run->hosts.items[h], h);
        ranges[h] = NO_TIME;
    }
    for (size_t i = 0; i < in->out.rows.count; i++) {
        const struct graphed_row *row = &in->out.rows.items[i];
        struct range *range = &ranges[idmap_get(&places, (uintptr_t)row->host)];

        *range = range_union(*range, in->sources.items[i] ? range_for(in->sources.items[i]) : row->window);
        whole = range_union(whole, range_shift(*range, row->host->offset_ps));
    }
    for (size_t h = 0; h < run->hosts.count; h++) {
        const struct host *host = run->hosts.items[h];
        bool has_rows = ranges[h].from_ps <= ranges[h].until_ps;

        if (has_rows || (has_events(host) && host->has_collectives))
            vec_push(&in->hosts,
                     weaver_open(&in->out.graph, host, has_rows ? ranges[h] : range_shift(whole, -host->offset_ps)));
    }
    idmap_free(&places);
    free(ranges);
}

static bool has_event_at(const struct track *track, struct range span)
{
    for (uint32_t lane = 0; lane < track->shown_lanes; lane++) {
        uint32_t index = lane_first_starting(&track->lanes[lane], span.from_ps);

        if (index < track->lanes[lane].count && range_encloses(lane_span(&track->lanes[lane], index), span) &&
            lane_start(&track->lanes[lane], index) == span.from_ps)
            return true;
    }
    return false;
}

static struct woven_thread *thread_of_marker(const struct weaver *in, struct range marker)
{
    for (size_t i = 0; range_length(marker) && i < in->threads.count; i++)
        if (has_event_at(weaver_track(in, in->threads.items[i].chain), marker))
            return &in->threads.items[i];
    return NULL;
}

static const struct step *step_of(const struct step_row *row)
{
    return &host_steps(row->host)->all.items[row->index];
}

static void follow_moment(struct weaver *in, const struct woven_thread *thread, int64_t at_ps, uint32_t edge_of_step)
{
    struct graph *graph = in->graph;
    uint32_t from =
        thread && at_ps <= graph_time(graph, edge_of_step) ? graph_node_at(graph, thread->chain, at_ps) : NONE;

    if (from != NONE && at_ps == graph_time(graph, edge_of_step))
        weaver_follow(in, from, edge_of_step, 0);
    else if (from != NONE)
        graph_join(graph, from, edge_of_step, (struct delay){0, DOING_UNKNOWN, .is_wait = true}, 0);
}

/* The process is NULL for all. Where steps overlap on a device, the later starts with its first work. */
static void follow_work(struct weaver *in, const struct process *process, uint32_t edge_of_step)
{
    struct graph *graph = in->graph;
    int64_t at_ps = graph_time(graph, edge_of_step);

    for (size_t i = 0; i < MIN(in->streams.count, MOST_STREAMS); i++) {
        const struct woven_stream *stream = &in->streams.items[i];
        uint32_t from = graph_node_at(graph, stream->chain, at_ps), first = graph->chains.items[stream->chain].first;

        if (from == NONE || (process && track_process(in->host, weaver_track(in, stream->chain)) != process))
            continue;
        if ((from - first) % 2 == 0 && graph_time(graph, from) < at_ps)
            from = from > first ? from - 1 : NONE;
        if (from != NONE)
            graph_join(graph, from, edge_of_step, (struct delay){0, DOING_UNKNOWN, .is_wait = true}, 0);
    }
}

/* On a host with no device, the op with which a step's work ends. */
static void follow_last_op(struct weaver *in, int64_t until_ps, uint32_t edge_of_step)
{
    for (size_t i = 0; i < in->threads.count; i++) {
        uint32_t node = graph_node_at(in->graph, in->threads.items[i].chain, until_ps);

        if (node != NONE && graph_time(in->graph, node) == until_ps)
            follow_moment(in, &in->threads.items[i], until_ps, edge_of_step);
    }
}

static uint32_t add_edge_of_step(struct weaver *in, int64_t at_ps)
{
    graph_add_chain(in->graph, in->host, NULL);
    return graph_add_node(in->graph, at_ps, (struct delay){.doing = DOING_UNKNOWN});
}

/* One step gives way to the next when its marker and its work are done, and the next marker has begun. Either step may
 * be NULL. */
static uint32_t add_boundary(struct weaver *in, const struct process *process, const struct step *earlier,
                             const struct step *later, int64_t at_ps)
{
    uint32_t node = add_edge_of_step(in, at_ps);

    if (earlier)
        follow_moment(in, thread_of_marker(in, earlier->marker), earlier->marker.until_ps, node);
    if (later)
        follow_moment(in, thread_of_marker(in, later->marker), later->marker.from_ps, node);
    if (is_device(process))
        follow_work(in, process, node);
    else if (earlier && range_length(earlier->on->work))
        follow_last_op(in, earlier->on->work.until_ps, node);
    return node;
}

static void bound_row(struct weaver *in, struct graphed_row *row, const struct step_row *source)
{
    if (!source) {
        row->start = add_edge_of_step(in, row->window.from_ps);
        row->end = add_edge_of_step(in, row->window.until_ps);
        follow_work(in, NULL, row->end);
        for (size_t i = 0; !in->streams.count && i < in->threads.count; i++)
            if (in->threads.items[i].takes_part)
                follow_moment(in, &in->threads.items[i], row->window.until_ps, row->end);
        return;
    }

    const struct steps *steps = host_steps(in->host);
    const struct step *step = step_of(source);

    row->start = add_boundary(in, source->process, source->index ? step - 1 : NULL, step, row->window.from_ps);
    row->end =
        add_boundary(in, source->process, step, step < vec_last(&steps->all) ? step + 1 : NULL, row->window.until_ps);
}

static void weave_host(struct maker *in, struct weaver *host)
{
    weave_tracks(host);
    for (size_t i = 0; i < in->out.rows.count; i++) {
        const struct step_row *source = in->sources.items[i];
        struct woven_thread *thread =
            source && source->host == host->host ? thread_of_marker(host, step_of(source)->marker) : NULL;

        if (thread)
            thread->leads = true;
    }
    weave_streams(host);
    weave_threads(host);
    for (size_t i = 0; i < in->out.rows.count; i++)
        if (in->out.rows.items[i].host == host->host)
            bound_row(host, &in->out.rows.items[i], in->sources.items[i]);
}

static const char *note_on(const struct maker *in)
{
    const struct step_graph *out = &in->out;
    const struct step_table *table = request_steps(in->request);
    struct builder note = {0};

    if (!out->steps.count)
        return table->step_count || !request_is_narrowed(in->request)
                   ? "this needs the events of ops, and this profile has none"
                   : "nothing ran in this scope";
    if (!out->steps.items->step)
        builder_add(&note, "; there are no steps, so all that ran in the scope is taken as one");
    else if (out->is_sample)
        builder_printf(&note,
                       "; of the %zu steps, this is of %" PRId64 " to %" PRId64
                       "; --step, or --from and --until, choose others",
                       table->step_count, out->steps.items->step->number, vec_last(&out->steps)->step->number);
    if (out->graph.cut_edges)
        builder_printf(&note, "; %" PRId64 " of the dependencies went in a circle, and were cut", out->graph.cut_edges);
    if (out->graph.backward_edges)
        builder_printf(&note, "; %" PRId64 " of the dependencies go back in time, by an error of the clocks",
                       out->graph.backward_edges);

    const char *text = builder_finish(&note, in->request->arena);

    return *text ? text + strlen("; ") : NULL;
}

static bool has_any_steps(const struct run *run)
{
    for (size_t h = 0; h < run->hosts.count; h++)
        if (host_steps(run->hosts.items[h])->all.count)
            return true;
    return false;
}

struct step_graph step_graph_build(struct request *request, int64_t most_events, int64_t around_ps)
{
    struct maker in = {.request = request, .out.graph = graph_new()};

    if (request_steps(request)->step_count)
        choose_steps(&in, most_events, around_ps);
    else if (!is_cancelled(request->progress) && !has_any_steps(request->run) && !filter_is_set(&request->programs))
        choose_range(&in);
    if (in.out.steps.count)
        open_hosts(&in);
    for (size_t i = 0; i < in.hosts.count && !is_cancelled(request->progress); i++)
        weave_host(&in, &in.hosts.items[i]);
    if (is_cancelled(request->progress))
        in.out.steps.count = in.out.kinds.count = 0;
    else
        weave_meetings(in.hosts.items, in.hosts.count, request->run);
    for (size_t i = 0; i < in.hosts.count; i++)
        weaver_close(&in.hosts.items[i]);
    graph_settle(&in.out.graph);
    in.out.note = note_on(&in);
    free(in.hosts.items);
    free(in.sources.items);
    return in.out;
}

void step_graph_free(struct step_graph *steps)
{
    graph_free(&steps->graph);
    free(steps->steps.items);
    free(steps->rows.items);
    free(steps->kinds.items);
}
