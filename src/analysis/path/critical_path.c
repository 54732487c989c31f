#include "analysis/path/critical_path.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/builder.h"
#include "base/text.h"
#include "names/classes.h"

const char *const path_kind_names[PATH_KINDS] = {"compute", "collective", "transfer", "launch", "host", "idle"};

const char *stretch_name(const struct path_stretch *stretch)
{
    return stretch->doing->op ? stretch->doing->op->name : stretch->doing->name;
}

const char *path_trust(const struct graph *graph, double unexplained_share, struct arena *arena)
{
    const char *unexplained = arena_printf(arena, "Nothing explains %.1f%% of the path", 100 * unexplained_share);

    return graph->inferred_edges ? arena_printf(arena, "%s; %" PRId64 " waits are inferred from times.", unexplained,
                                                graph->inferred_edges)
                                 : arena_printf(arena, "%s.", unexplained);
}

static const char *headline_of(const struct graph *graph, const double kinds_ps[PATH_KINDS], struct arena *arena)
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

/* Of work. A kernel's name takes long to read, so the answers are kept by doing. */
static const char *class_of(const struct graph *graph, const struct doing *doing, const char **known)
{
    const char **name = &known[doing - graph->doings.items];

    if (!*name && (doing->traits & TRAIT_WORK))
        *name = class_names[doing->label->launch || !doing->op ? class_of_kernel(doing->name, doing->op)
                                                               : doing->op->op_class];
    return *name;
}

static struct range span_of(const struct path_stretch *stretch)
{
    return (struct range){stretch->until_ps - stretch->length_ps, stretch->until_ps};
}

struct path_table critical_path_compute(struct request *request)
{
    struct step_graph steps = step_graph_build(request, MOST_GRAPHED_EVENTS);
    struct replay measured = replay_run(&steps, NULL);
    const char **classes = xcalloc(steps.graph.doings.count, sizeof *classes);
    double kinds_ps[PATH_KINDS] = {0};
    VEC(struct path_row) rows = {0};

    for (size_t i = 0; i < steps.steps.count; i++) {
        const struct graphed_step *step = &steps.steps.items[i];
        struct path path = replay_path(&measured, step);

        for (size_t j = 0; j < path.stretches.count; j++) {
            const struct path_stretch *it = &path.stretches.items[j];

            vec_push(&rows,
                     (struct path_row){it->host->name, path_kind_names[it->kind],
                                       class_of(&steps.graph, it->doing, classes), it->doing->name,
                                       it->doing->op ? it->doing->op->name : NULL, it->track ? it->track->name : NULL,
                                       step->step ? step->step->number : UNKNOWN, path.start_ps, it->length_ps,
                                       it->host, it->track, it->doing->op, span_of(it), it->doing->label});
            path.start_ps += it->length_ps;
            kinds_ps[it->kind] += (double)it->length_ps;
        }
        free(path.stretches.items);
    }

    struct path_table table = {arena_adopt(request->arena, rows.items), rows.count,
                               headline_of(&steps.graph, kinds_ps, request->arena), steps.note};

    free(classes);
    replay_free(&measured);
    step_graph_free(&steps);
    return table;
}

struct branch {
    struct path_node node;
    uint32_t parent; /* or NONE */
    double total_ps;
};

struct roller {
    struct arena *arena;
    const struct graph *graph;
    const char **classes;
    struct idmap by_key;
    VEC(struct branch) branches;
};

static struct path_node *add_to_branch(struct roller *in, uint32_t *parent, const char *name,
                                       const struct path_stretch *stretch)
{
    const struct tree_row *above = *parent != NONE ? &in->branches.items[*parent].node.tree : NULL;
    struct tree_row tree = {above ? above->depth + 1 : 0, hash_mix(above ? above->key : 1, hash_text(name)), false};

    if (idmap_get(&in->by_key, tree.key) == NONE) {
        idmap_put(&in->by_key, tree.key, (uint32_t)in->branches.count);
        vec_push(&in->branches, (struct branch){{tree, name, .longest = NO_TIME}, *parent, 0});
    }
    *parent = idmap_get(&in->by_key, tree.key);

    struct branch *branch = &in->branches.items[*parent];

    branch->total_ps += (double)stretch->length_ps;
    branch->node.count++;
    if (stretch->length_ps > range_length(branch->node.longest)) {
        branch->node.longest = span_of(stretch);
        branch->node.host = stretch->host;
    }
    return &branch->node;
}

static const char *exact_pattern(const char *prefix, const char *name, struct arena *arena)
{
    char pattern[PATTERN_SIZE];

    pattern_set_exact(pattern, name);
    return arena_printf(arena, "%s%s", prefix, pattern);
}

static void roll_up(struct roller *in, const struct path_stretch *stretch)
{
    static const char *const kind_speedups[PATH_KINDS] = {
        [PATH_COMPUTE] = "part:compute",   [PATH_COLLECTIVE] = "part:collective",
        [PATH_TRANSFER] = "part:transfer", [PATH_LAUNCH] = "part:launch",
        [PATH_HOST] = "side:host",
    };
    const struct doing *doing = stretch->doing;
    uint32_t branch = NONE;
    struct path_node *node;

    add_to_branch(in, &branch, path_kind_names[stretch->kind], stretch)->speedup = kind_speedups[stretch->kind];
    if (stretch->kind == PATH_COMPUTE) {
        node = add_to_branch(in, &branch, class_of(in->graph, doing, in->classes), stretch);
        node->speedup = node->speedup ? node->speedup : exact_pattern("class:", node->name, in->arena);
    } else if (stretch->kind == PATH_HOST && (doing->traits & TRAIT_INPUT)) {
        add_to_branch(in, &branch, "input", stretch)->speedup = "part:input";
    } else if (stretch->kind == PATH_HOST && (doing->traits & TRAIT_COMPILE)) {
        add_to_branch(in, &branch, "compile", stretch)->speedup = "part:compile";
    } else if (stretch->kind == PATH_HOST) {
        add_to_branch(in, &branch, "overhead", stretch)->speedup = "part:overhead";
    }
    node = add_to_branch(in, &branch, stretch_name(stretch), stretch);
    if (doing->label && !node->speedup)
        node->speedup = exact_pattern(doing->traits & TRAIT_WORK ? "work:" : "", node->name, in->arena);
    if (node->host == stretch->host) {
        node->op = doing->op;
        node->event_name = doing->label ? doing->name : NULL;
    }
}

/* Pre-order, with the longest of siblings first. */
static int in_tree_order(const void *left, const void *right, void *all)
{
    const struct branch *branches = all, *a = &branches[*(const uint32_t *)left],
                        *b = &branches[*(const uint32_t *)right];
    int shallower = COMPARE(a->node.tree.depth, b->node.tree.depth);

    while (a->node.tree.depth > b->node.tree.depth)
        a = &branches[a->parent];
    while (b->node.tree.depth > a->node.tree.depth)
        b = &branches[b->parent];
    if (a == b)
        return shallower;
    while (a->parent != b->parent) {
        a = &branches[a->parent];
        b = &branches[b->parent];
    }
    return a->total_ps != b->total_ps ? COMPARE(b->total_ps, a->total_ps) : strcmp(a->node.name, b->node.name);
}

static struct path_node *list_branches(const struct roller *in, double steps, double whole_ps)
{
    struct path_node *rows = arena_new(in->arena, struct path_node, in->branches.count);
    uint32_t *order = xcalloc(in->branches.count, sizeof *order);

    for (uint32_t i = 0; i < in->branches.count; i++)
        order[i] = i;
    sort_with(order, in->branches.count, sizeof *order, in_tree_order, in->branches.items);
    for (size_t i = 0; i < in->branches.count; i++) {
        const struct branch *branch = &in->branches.items[order[i]];

        rows[i] = branch->node;
        rows[i].step_ps = round_capped(branch->total_ps / steps);
        rows[i].share = ratio(branch->total_ps, whole_ps);
    }
    free(order);
    return rows;
}

struct path_tree path_tree_compute(struct request *request)
{
    struct step_graph steps = step_graph_build(request, MOST_GRAPHED_EVENTS);
    struct replay measured = replay_run(&steps, NULL);
    struct roller in = {request->arena, &steps.graph, .classes = xcalloc(steps.graph.doings.count, sizeof(char *))};
    double kinds_ps[PATH_KINDS] = {0}, whole_ps = 0, counted = 0;

    for (size_t i = 0; i < steps.steps.count; i++) {
        if (!steps.steps.items[i].counts)
            continue;

        struct path path = replay_path(&measured, &steps.steps.items[i]);

        for (size_t j = 0; j < path.stretches.count; j++) {
            roll_up(&in, &path.stretches.items[j]);
            kinds_ps[path.stretches.items[j].kind] += (double)path.stretches.items[j].length_ps;
            whole_ps += (double)path.stretches.items[j].length_ps;
        }
        counted++;
        free(path.stretches.items);
    }

    struct path_tree tree = {list_branches(&in, counted, whole_ps), in.branches.count,
                             headline_of(&steps.graph, kinds_ps, request->arena), steps.note};

    free(in.classes);
    free(in.branches.items);
    idmap_free(&in.by_key);
    replay_free(&measured);
    step_graph_free(&steps);
    return tree;
}
