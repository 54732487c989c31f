#include "analysis/path/replay.h"

#include <stdlib.h>

/* One way into a node. */
struct way {
    uint32_t from;
    const struct delay *delay;
    int64_t shift_ps; /* that it would give the node */
};

static int64_t scaled_ps(const struct replay *replay, const struct delay *delay)
{
    const struct scale *scales = &replay->scales[delay->doing];
    double scale = delay->is_unexplained ? scales->unexplained : scales->own;

    return scale == 1 ? delay->own_ps : (int64_t)fmin((double)delay->own_ps * scale, (double)TIME_LIMIT);
}

static struct way way_from(const struct replay *replay, uint32_t from, const struct delay *delay, int64_t gap_ps)
{
    int64_t shift_ps = replay->shifts_ps[from] + scaled_ps(replay, delay) - gap_ps;

    return (struct way){from, delay, CLAMP(shift_ps, -2 * TIME_LIMIT, 2 * TIME_LIMIT)};
}

/* It comes from NONE if the node waits for nothing, and so stays where it was. */
static struct way latest_way(const struct replay *replay, uint32_t index)
{
    const struct graph *graph = &replay->steps->graph;
    const struct node *node = &graph->nodes.items[index];
    struct way latest = {NONE, NULL, 0};

    if (graph_follows_in_chain(graph, index))
        latest = way_from(replay, index - 1, &node->delay, graph_chain_gap_ps(graph, index));
    for (uint32_t i = node->first_edge; i != NONE; i = graph->edges.items[i].next) {
        const struct edge *edge = &graph->edges.items[i];
        struct way way = way_from(replay, edge->from, &edge->delay, edge->gap_ps);

        if (!(replay->drops_syncs && (edge->flags & EDGE_SYNC)) &&
            (latest.from == NONE || way.shift_ps > latest.shift_ps ||
             (way.shift_ps == latest.shift_ps && (edge->flags & EDGE_DECIDES))))
            latest = way;
    }
    return latest;
}

static struct replay unmoved(const struct step_graph *steps, struct scale *scales)
{
    return (struct replay){steps, scales, xcalloc(steps->graph.nodes.count, sizeof(int64_t)), false};
}

static struct replay moved(struct replay replay)
{
    const struct graph *graph = &replay.steps->graph;

    for (size_t i = 0; i < graph->order.count; i++)
        for (uint32_t node = graph->order.items[i].first; node < graph->order.items[i].end; node++)
            replay.shifts_ps[node] = latest_way(&replay, node).shift_ps;
    return replay;
}

struct replay replay_run(const struct step_graph *steps, struct speedups *speedups)
{
    struct replay replay = unmoved(steps, scales_of(speedups, &steps->graph));

    for (size_t i = 0; speedups && i < speedups->count; i++)
        replay.drops_syncs |= speedups->all[i].target == TARGET_SYNC;
    return speedups ? moved(replay) : replay;
}

struct replay replay_scaled(const struct step_graph *steps, struct scale *scales)
{
    return moved(unmoved(steps, scales));
}

void replay_free(struct replay *replay)
{
    free(replay->scales);
    free(replay->shifts_ps);
}

static int64_t row_ps(const struct replay *replay, const struct graphed_row *row)
{
    return MAX(range_length(row->window) + replay->shifts_ps[row->end] - replay->shifts_ps[row->start], 0);
}

static const struct graphed_row *longest_row(const struct replay *replay, const struct graphed_step *step)
{
    const struct graphed_row *rows = replay->steps->rows.items, *longest = &rows[step->first_row];

    for (const struct graphed_row *row = longest; row < &rows[step->end_row]; row++)
        longest = row_ps(replay, row) > row_ps(replay, longest) ? row : longest;
    return longest;
}

int64_t replay_step_ps(const struct replay *replay, const struct graphed_step *step)
{
    return row_ps(replay, longest_row(replay, step));
}

static int by_length(const void *left, const void *right)
{
    const struct median_step *a = left, *b = right;

    return a->length_ps != b->length_ps ? COMPARE(a->length_ps, b->length_ps) : COMPARE(a->step, b->step);
}

struct median_step replay_median(const struct replay *replay, const char *kind)
{
    const struct step_graph *steps = replay->steps;
    VEC(struct median_step) all = {0};

    for (size_t i = 0; i < steps->steps.count; i++)
        if (graphed_step_counts(&steps->steps.items[i], kind))
            vec_push(&all,
                     (struct median_step){&steps->steps.items[i], replay_step_ps(replay, &steps->steps.items[i]), 0});
    vec_sort(&all, by_length);

    struct median_step median = all.count ? all.items[(all.count - 1) / 2] : (struct median_step){0};

    median.count = (int64_t)all.count;
    free(all.items);
    return median;
}

/* The path is made from its end, so this goes before the last. */
static void prepend(struct path *path, struct path_stretch stretch)
{
    struct path_stretch *next = path->stretches.count ? vec_last(&path->stretches) : NULL;

    if (path->stretches.count && next->doing == stretch.doing && next->kind == stretch.kind &&
        next->track == stretch.track && next->host == stretch.host)
        next->length_ps += stretch.length_ps;
    else if (stretch.length_ps)
        vec_push(&path->stretches, stretch);
}

static struct path_stretch stretch_along(const struct replay *replay, struct way way, uint32_t to)
{
    const struct graph *graph = &replay->steps->graph;
    const struct doing *doing = &graph->doings.items[way.delay->doing];
    const struct chain *from = &graph->chains.items[graph->nodes.items[way.from].chain],
                       *on = &graph->chains.items[graph->nodes.items[to].chain];
    /* Along an edge, a call or an op goes on at the end that it leaves, unless it waits at the other. */
    bool is_at_source = from != on && from->host == on->host &&
                        way.delay->doing != graph->nodes.items[to].delay.doing &&
                        (doing->traits & (TRAIT_ON_HOST | TRAIT_WORK));

    return (struct path_stretch){doing,
                                 way.delay->is_unexplained ? PATH_IDLE : doing->kind,
                                 on->host,
                                 is_at_source ? from->track : on->track,
                                 graph_time(graph, to),
                                 scaled_ps(replay, way.delay)};
}

struct path replay_path(const struct replay *replay, const struct graphed_step *step)
{
    const struct graph *graph = &replay->steps->graph;
    const struct graphed_row *row = longest_row(replay, step);
    struct path path = {.start_ps = row->window.from_ps + row->host->offset_ps};
    int64_t left_ps = row_ps(replay, row);
    uint32_t node = row->end;

    for (struct way way; left_ps && (way = latest_way(replay, node)).from != NONE; node = way.from) {
        struct path_stretch stretch = stretch_along(replay, way, node);

        stretch.length_ps = MIN(stretch.length_ps, left_ps);
        left_ps -= stretch.length_ps;
        prepend(&path, stretch);
    }

    const struct chain *first = &graph->chains.items[graph->nodes.items[node].chain];

    prepend(&path, (struct path_stretch){&graph->doings.items[DOING_UNKNOWN], PATH_IDLE, first->host, first->track,
                                         graph_time(graph, node), left_ps});
    for (size_t i = 0, j = path.stretches.count; i + 1 < j; i++, j--) {
        struct path_stretch later = path.stretches.items[i];

        path.stretches.items[i] = path.stretches.items[j - 1];
        path.stretches.items[j - 1] = later;
    }
    return path;
}
