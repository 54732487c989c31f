#include "analysis/path/what_if.h"

#include <stdlib.h>

#include "analysis/path/critical_path.h"
#include "base/builder.h"
#include "base/text.h"
#include "base/units.h"

/* A cure that saves less of a step is not listed. */
#define SMALLEST_SHARE 0.005

/* clang-format off */
static const struct {
    const char *change, *speedup;
} cures[] = {
    {"no host overhead",      "part:overhead=inf"},
    {"input prefetched",      "part:input=inf"},
    {"collectives hidden",    "part:collective=inf"},
    {"copies hidden",         "part:transfer=inf"},
    {"no waits for results",  "part:sync=inf"},
    {"compute twice as fast", "part:compute=2"},
};
/* clang-format on */

struct asker {
    struct request *request;
    struct step_graph steps;
    struct replay measured;
    VEC(struct what_if_row) rows;
};

struct timed_step {
    int64_t length_ps;
    const struct graphed_step *step;
};

static const char *kind_of(const struct graphed_step *step)
{
    return step->step ? step->step->kind : "all";
}

static int by_length(const void *left, const void *right)
{
    const struct timed_step *a = left, *b = right;

    return a->length_ps != b->length_ps ? COMPARE(a->length_ps, b->length_ps) : COMPARE(a->step, b->step);
}

/* Its step is NULL if the graph has none of the kind. */
static struct timed_step median_step(const struct replay *replay, const char *kind, int64_t *count)
{
    const struct step_graph *steps = replay->steps;
    VEC(struct timed_step) all = {0};

    for (const struct graphed_step *step = steps->steps.items; step < steps->steps.items + steps->steps.count; step++)
        if (step->counts && equals(kind_of(step), kind))
            vec_push(&all, (struct timed_step){replay_step_ps(replay, step), step});
    vec_sort(&all, by_length);

    struct timed_step median = all.count ? all.items[(all.count - 1) / 2] : (struct timed_step){0};

    *count = (int64_t)all.count;
    free(all.items);
    return median;
}

static const char *longest_of_kind(const struct path *path, enum path_kind kind)
{
    struct idmap by_name = {0};
    VEC(int64_t) times_ps = {0};
    const char *longest = NULL;
    int64_t longest_ps = 0;

    for (size_t i = 0; i < path->stretches.count; i++) {
        const struct path_stretch *stretch = &path->stretches.items[i];
        uint64_t key = stretch->kind == kind ? hash_text(stretch_name(stretch)) : 0;

        if (idmap_get(&by_name, key) == NONE) {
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
    struct timed_step before = median_step(&in->measured, row.kind, &row.steps),
                      after = median_step(replay, row.kind, &row.steps);

    if (!after.step)
        return;
    row.before_ps = before.length_ps;
    row.after_ps = after.length_ps;
    row.saved_ps = row.before_ps - row.after_ps;
    row.saved_share = ratio((double)row.saved_ps, (double)row.before_ps);
    if (*in->request->query.speedups || row.saved_share >= SMALLEST_SHARE) {
        find_limit(&row, replay, after.step);
        vec_push(&in->rows, row);
    }
}

/* Returns what is wrong with the speedups, or NULL. */
static const char *ask(struct asker *in, const char *change, const char *lines)
{
    const struct step_table *table = request_steps(in->request);
    struct arena *arena = in->request->arena;
    struct builder unmatched = {0};
    struct speedups speedups;
    struct error err;
    bool ok = speedups_parse(&speedups, lines, &err);
    char *words = arena_text(arena, lines, strlen(lines));

    for (char *end = words; (end = strchr(end, '\n'));)
        *end = ' ';
    if (ok) {
        struct replay replay = replay_run(&in->steps, &speedups);

        for (size_t i = 0; i < MAX(table->kind_count, 1); i++)
            add_row(in, &replay,
                    (struct what_if_row){table->kind_count ? table->kinds[i].name : kind_of(in->steps.steps.items),
                                         change ? change : words, .speedups = words});
        replay_free(&replay);
    }
    for (size_t i = 0; ok && i < speedups.count; i++)
        if (!speedups.all[i].has_matched)
            builder_printf(&unmatched, "%s\"%.*s\"", unmatched.text.count ? " or " : "nothing in these steps matches ",
                           (int)speedups.all[i].text.length, speedups.all[i].text.start);

    const char *complaint = builder_finish(&unmatched, arena);

    if (!speedups_close(&speedups, &err) || !ok) {
        in->rows.count = 0;
        return arena_printf(arena, "--speedup: %s", err.message);
    }
    return *complaint ? complaint : NULL;
}

static size_t rank_of_kind(const struct step_table *table, const char *kind)
{
    size_t rank = 0;

    while (rank < table->kind_count && table->kinds[rank].name != kind)
        rank++;
    return rank;
}

static int by_kind_then_saving(const void *left, const void *right, void *table)
{
    const struct what_if_row *a = left, *b = right;

    if (a->kind != b->kind)
        return COMPARE(rank_of_kind(table, a->kind), rank_of_kind(table, b->kind));
    return a->saved_ps != b->saved_ps ? COMPARE(b->saved_ps, a->saved_ps) : strcmp(a->change, b->change);
}

static const char *headline_of(const struct asker *in)
{
    const struct what_if_row *row = in->rows.items;
    struct arena *arena = in->request->arena;

    if (!in->rows.count)
        return NULL;
    return arena_printf(arena, "With %s, a step would take %s, not %s. %s", row->change,
                        format_time(row->after_ps).text, format_time(row->before_ps).text,
                        path_trust(&in->steps.graph, row->after_ps ? row->unexplained_share : 0, arena));
}

struct what_if_table what_if_compute(struct request *request)
{
    struct asker in = {request, .steps = step_graph_build(request, MOST_GRAPHED_EVENTS)};
    const char *note = in.steps.note, *complaint = NULL;

    in.measured = replay_run(&in.steps, NULL);
    if (in.steps.steps.count && *request->query.speedups) {
        complaint = ask(&in, NULL, request->query.speedups);
    } else if (in.steps.steps.count) {
        for (size_t i = 0; i < COUNT(cures); i++)
            ask(&in, cures[i].change, cures[i].speedup);
        sort_with(in.rows.items, in.rows.count, sizeof *in.rows.items, by_kind_then_saving,
                  (void *)request_steps(request));
        complaint = in.rows.count ? NULL : "none of the usual cures would shorten a step; try --speedup REGEX=FACTOR";
    }
    if (complaint)
        note = note ? arena_printf(request->arena, "%s; %s", complaint, note) : complaint;

    struct what_if_table table = {arena_adopt(request->arena, in.rows.items), in.rows.count, headline_of(&in), note};

    replay_free(&in.measured);
    step_graph_free(&in.steps);
    return table;
}
