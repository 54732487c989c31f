#include "analysis/path/path_tree.h"

#include <stdlib.h>

#include "analysis/path/critical_path.h"
#include "analysis/path/supposition.h"
#include "base/builder.h"
#include "base/units.h"

enum { MOST_KINDS_TOLD = 3 };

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

    if (!in->branches.items || idmap_get(&in->by_key, tree.key) == NONE) {
        idmap_put(&in->by_key, tree.key, (uint32_t)in->branches.count);
        vec_push(&in->branches, (struct branch){{tree, name, .longest = NO_TIME}, *parent, 0});
    }
    *parent = idmap_get(&in->by_key, tree.key);

    struct branch *branch = &in->branches.items[*parent];

    branch->total_ps += (double)stretch->length_ps;
    branch->node.count++;
    if (stretch->length_ps > range_length(branch->node.longest)) {
        branch->node.longest = stretch_span(stretch);
        branch->node.host = stretch->host;
    }
    return &branch->node;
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
        node = add_to_branch(in, &branch, doing_class(in->graph, doing, in->classes), stretch);
        node->speedup = node->speedup ? node->speedup : arena_printf(in->arena, "class:%s", node->name);
    } else if (stretch->kind == PATH_HOST && (doing->traits & TRAIT_INPUT)) {
        add_to_branch(in, &branch, "input", stretch)->speedup = "part:input";
    } else if (stretch->kind == PATH_HOST && (doing->traits & TRAIT_COMPILE)) {
        add_to_branch(in, &branch, "compile", stretch)->speedup = "part:compile";
    } else if (stretch->kind == PATH_HOST) {
        add_to_branch(in, &branch, "overhead", stretch)->speedup = "part:overhead";
    }
    node = add_to_branch(in, &branch, stretch_name(stretch), stretch);
    if (doing_is_named(doing) && !node->speedup)
        node->speedup = doing->op ? speedup_of_op(doing->op, in->arena) : speedup_of_name(node->name, in->arena);
    if (node->host == stretch->host) {
        node->op = doing->op;
        node->event_name = doing_is_named(doing) ? doing->name : NULL;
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

static void tell_change(struct builder *text, const struct supposition *supposed)
{
    const struct step_graph *steps = supposed->replay.steps;
    struct replay measured = replay_run(steps, NULL);

    builder_printf(text, "With %s", supposed->change);
    for (size_t i = 0; i < MIN(steps->kinds.count, MOST_KINDS_TOLD); i++) {
        int64_t before_ps = replay_median(&measured, steps->kinds.items[i]).length_ps,
                after_ps = replay_median(&supposed->replay, steps->kinds.items[i]).length_ps;

        builder_printf(text, "%s %s would take %s instead of %s (%+.1f%%)", i ? ";" : ",",
                       steps->kinds.count > 1 ? steps->kinds.items[i] : "a step", format_time(after_ps).text,
                       format_time(before_ps).text,
                       before_ps ? 100.0 * (double)(after_ps - before_ps) / (double)before_ps : 0);
    }
    builder_add(text, ". ");
    replay_free(&measured);
}

static void grow(struct path_tree *tree, const struct supposition *supposed, struct arena *arena)
{
    const struct step_graph *steps = supposed->replay.steps;
    struct roller in = {arena, &steps->graph, .classes = xcalloc(steps->graph.doings.count, sizeof(char *))};
    double kinds_ps[PATH_KINDS] = {0}, whole_ps = 0, counted = 0;
    struct builder text = {0};

    for (size_t i = 0; i < steps->steps.count; i++) {
        if (!graphed_step_counts(&steps->steps.items[i], *steps->kinds.items))
            continue;

        struct path path = replay_path(&supposed->replay, &steps->steps.items[i]);

        for (size_t j = 0; j < path.stretches.count; j++) {
            roll_up(&in, &path.stretches.items[j]);
            kinds_ps[path.stretches.items[j].kind] += (double)path.stretches.items[j].length_ps;
            whole_ps += (double)path.stretches.items[j].length_ps;
        }
        counted++;
        free(path.stretches.items);
    }
    if (*supposed->change)
        tell_change(&text, supposed);
    if (steps->kinds.count > 1)
        builder_printf(&text, "This is of %s. ", *steps->kinds.items);
    if (whole_ps > 0)
        builder_add(&text, path_headline(&steps->graph, kinds_ps, arena));
    tree->headline = builder_finish(&text, arena);
    tree->rows = list_branches(&in, counted, whole_ps);
    tree->count = in.branches.count;
    free(in.classes);
    free(in.branches.items);
    idmap_free(&in.by_key);
}

struct path_tree path_tree_compute(struct request *request)
{
    struct step_graph steps = step_graph_build(request, MOST_GRAPHED_EVENTS, UNKNOWN);
    struct supposition supposed = suppose(&steps, request->query.speedups, request->arena);
    struct path_tree tree = {.note = notes_joined(supposed.warning, steps.note, request->arena)};

    if (supposed.is_sound && steps.kinds.count)
        grow(&tree, &supposed, request->arena);
    replay_free(&supposed.replay);
    step_graph_free(&steps);
    return tree;
}
