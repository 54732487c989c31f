#include "analysis/path/critical_path.h"

#include <stdlib.h>

#include "base/builder.h"
#include "base/units.h"
#include "names/classes.h"

const char *const path_kind_names[PATH_KINDS] = {"compute", "collective", "transfer", "launch", "host", "idle"};

const char *stretch_name(const struct path_stretch *stretch)
{
    return stretch->doing->op ? stretch->doing->op->name : stretch->doing->name;
}

const char *path_trust(const struct graph *graph, double unexplained_share, struct arena *arena)
{
    const char *unexplained = arena_printf(arena, "Nothing explains %.1f%% of the path", 100 * unexplained_share);

    return graph->inferred_edges
               ? arena_printf(arena, "%s; %s wait%s inferred from times.", unexplained,
                              format_count(graph->inferred_edges).text, graph->inferred_edges == 1 ? " is" : "s are")
               : arena_printf(arena, "%s.", unexplained);
}

const char *path_headline(const struct graph *graph, const double kinds_ps[PATH_KINDS], struct arena *arena)
{
    struct builder text = {0};
    double whole_ps = 0;

    for (size_t kind = 0; kind < PATH_KINDS; kind++)
        whole_ps += kinds_ps[kind];
    if (!(whole_ps > 0))
        return NULL;
    for (size_t kind = 0; kind < PATH_IDLE; kind++)
        if (kinds_ps[kind] >= whole_ps / 200)
            builder_printf(&text, "%s %.0f%% %s", text.text.count ? "," : "The path is",
                           100 * kinds_ps[kind] / whole_ps, path_kind_names[kind]);
    builder_printf(&text, "%s%s", text.text.count ? ". " : "",
                   path_trust(graph, kinds_ps[PATH_IDLE] / whole_ps, arena));
    return builder_finish(&text, arena);
}

const char *doing_class(const struct graph *graph, const struct doing *doing, const char **known)
{
    const char **name = &known[doing - graph->doings.items];

    if (!*name && (doing->traits & TRAIT_WORK))
        *name = class_names[doing->label->launch || !doing->op ? class_of_kernel(doing->name, doing->op)
                                                               : doing->op->op_class];
    return *name;
}

struct path_table critical_path_compute(struct request *request, int64_t most_events, int64_t around_ps)
{
    struct step_graph steps = step_graph_build(request, most_events, around_ps);
    struct replay measured = replay_run(&steps, NULL);
    const char **classes = xcalloc(steps.graph.doings.count, sizeof *classes);
    double kinds_ps[PATH_KINDS] = {0};
    VEC(struct path_row) rows = {0};

    for (size_t i = 0; i < steps.steps.count; i++) {
        const struct graphed_step *step = &steps.steps.items[i];
        struct path path = replay_path(&measured, step);

        for (size_t j = 0; j < path.stretches.count; j++) {
            const struct path_stretch *it = &path.stretches.items[j];

            vec_push(&rows, (struct path_row){
                                it->host->name, path_kind_names[it->kind],
                                doing_class(&steps.graph, it->doing, classes), it->doing->name,
                                it->doing->op ? it->doing->op->name : NULL, it->track ? it->track->name : NULL,
                                step->step ? step->step->number : UNKNOWN, path.start_ps, it->length_ps, it->host,
                                it->track, it->doing->op, stretch_span(it), doing_is_named(it->doing)});
            path.start_ps += it->length_ps;
            kinds_ps[it->kind] += (double)it->length_ps;
        }
        free(path.stretches.items);
    }

    struct path_table table = {arena_adopt(request->arena, rows.items), rows.count, steps.is_sample,
                               path_headline(&steps.graph, kinds_ps, request->arena), steps.note};

    free(classes);
    replay_free(&measured);
    step_graph_free(&steps);
    return table;
}
