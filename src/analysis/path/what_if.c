#include "analysis/path/what_if.h"

#include <stdlib.h>

#include "analysis/path/critical_path.h"
#include "analysis/path/supposition.h"
#include "base/units.h"

/* A cure that saves less of a step is not listed. */
#define SMALLEST_SHARE 0.005

static const char *const cures[] = {"part:overhead=inf", "part:input=inf", "part:collective=inf",
                                    "part:transfer=inf", "part:sync=inf",  "part:compute=2"};

struct asker {
    struct request *request;
    struct step_graph steps;
    struct replay measured;
    VEC(struct what_if_row) rows;
};

static const char *longest_of_kind(const struct path *path, enum path_kind kind)
{
    struct idmap by_name = {0};
    VEC(int64_t) times_ps = {0};
    const char *longest = NULL;
    int64_t longest_ps = 0;

    for (size_t i = 0; i < path->stretches.count; i++) {
        const struct path_stretch *stretch = &path->stretches.items[i];
        uint64_t key = stretch->kind == kind ? hash_text(stretch_name(stretch)) : 0;

        if (!times_ps.items || idmap_get(&by_name, key) == NONE) {
            idmap_put(&by_name, key, (uint32_t)times_ps.count);
            vec_push(&times_ps, 0);
        }

        int64_t *time_ps = &times_ps.items[idmap_get(&by_name, key)];

        if (key && (*time_ps += stretch->length_ps) > longest_ps) {
            longest_ps = *time_ps;
            longest = stretch_name(stretch);
        }
    }
    idmap_free(&by_name);
    free(times_ps.items);
    return longest;
}

static void find_limit(struct what_if_row *row, const struct replay *replay, const struct graphed_step *step)
{
    struct path path = replay_path(replay, step);
    int64_t kinds_ps[PATH_KINDS] = {0};
    enum path_kind most = 0;

    for (size_t i = 0; i < path.stretches.count; i++)
        kinds_ps[path.stretches.items[i].kind] += path.stretches.items[i].length_ps;
    for (enum path_kind kind = 0; kind < PATH_KINDS; kind++)
        most = kinds_ps[kind] > kinds_ps[most] ? kind : most;
    row->limit = kinds_ps[most] ? path_kind_names[most] : NULL;
    row->limit_name = longest_of_kind(&path, most);
    row->limit_share = ratio((double)kinds_ps[most], (double)row->after_ps);
    row->unexplained_share = ratio((double)kinds_ps[PATH_IDLE], (double)row->after_ps);
    free(path.stretches.items);
}

static void add_row(struct asker *in, const struct replay *replay, struct what_if_row row)
{
    struct median_step after = replay_median(replay, row.kind);

    row.steps = after.count;
    row.before_ps = replay_median(&in->measured, row.kind).length_ps;
    row.after_ps = after.length_ps;
    row.saved_ps = row.before_ps - row.after_ps;
    row.saved_share = ratio((double)row.saved_ps, (double)row.before_ps);
    if (*in->request->query.speedups || row.saved_share >= SMALLEST_SHARE) {
        find_limit(&row, replay, after.step);
        vec_push(&in->rows, row);
    }
}

/* Returns what is wrong with the speedups, or NULL. */
static const char *ask(struct asker *in, const char *lines)
{
    struct arena *arena = in->request->arena;
    struct supposition supposed = suppose(&in->steps, lines, arena);
    const char *kept = arena_text(arena, lines, strlen(lines));

    for (size_t i = 0; supposed.is_sound && i < in->steps.kinds.count; i++)
        add_row(in, &supposed.replay,
                (struct what_if_row){in->steps.kinds.items[i], supposed.change, kept, .kind_rank = i});
    replay_free(&supposed.replay);
    return supposed.warning;
}

static int by_kind_then_saving(const void *left, const void *right)
{
    const struct what_if_row *a = left, *b = right;

    if (a->kind_rank != b->kind_rank)
        return COMPARE(a->kind_rank, b->kind_rank);
    return a->saved_ps != b->saved_ps ? COMPARE(b->saved_ps, a->saved_ps) : strcmp(a->change, b->change);
}

static const char *try_cures(struct asker *in)
{
    for (size_t i = 0; i < COUNT(cures) && !is_cancelled(in->request->progress); i++)
        ask(in, cures[i]);
    vec_sort(&in->rows, by_kind_then_saving);
    return in->rows.count || !in->steps.kinds.count
               ? NULL
               : "none of the usual cures would shorten a step; try --speedup REGEX=FACTOR";
}

static const char *headline_of(const struct asker *in)
{
    const struct what_if_row *row = in->rows.items;
    struct arena *arena = in->request->arena;

    if (!in->rows.count)
        return NULL;
    return arena_printf(arena, "With %s, a step would take %s instead of %s. %s", row->change,
                        format_time(row->after_ps).text, format_time(row->before_ps).text,
                        path_trust(&in->steps.graph, row->after_ps ? row->unexplained_share : 0, arena));
}

struct what_if_table what_if_compute(struct request *request)
{
    struct asker in = {request, .steps = step_graph_build(request, MOST_GRAPHED_EVENTS, UNKNOWN)};

    in.measured = replay_run(&in.steps, NULL);

    const char *warning = *request->query.speedups ? ask(&in, request->query.speedups) : try_cures(&in);
    struct what_if_table table = {arena_adopt(request->arena, in.rows.items), in.rows.count, headline_of(&in),
                                  notes_joined(warning, in.steps.note, request->arena)};

    replay_free(&in.measured);
    step_graph_free(&in.steps);
    return table;
}
