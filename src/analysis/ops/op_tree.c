#include "analysis/ops/op_tree.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/ops/op_path.h"
#include "base/text.h"

struct branch {
    struct op_node node;
    VEC(uint32_t) children;
};

struct grower {
    struct request *request;
    struct idmap by_key, originals; /* originals: the ops that others are duplicates of */
    VEC(struct branch) branches;
    VEC(struct op_node) rows;
    struct model_terms terms;
    int64_t whole_ps, idle_ps;
};

static uint64_t key_under(uint64_t above, struct slice name, enum node_kind kind, uint64_t salt)
{
    return hash_mix(hash_mix(hash_mix(above, hash_bytes(name.start, name.length)), kind), salt);
}

static uint32_t branch_under(struct grower *grower, uint32_t parent, uint64_t key, struct slice name,
                             enum node_kind kind)
{
    uint32_t index = idmap_get(&grower->by_key, key);

    if (index == NONE) {
        const char *text = arena_text(grower->request->arena, name.start, name.length);

        idmap_put(&grower->by_key, key, index = (uint32_t)grower->branches.count);
        vec_push(&grower->branches, (struct branch){.node = {.tree.key = key, .name = text, .kind = kind}});
        if (parent != NONE)
            vec_push(&grower->branches.items[parent].children, index);
    }
    return index;
}

static void add_to_node(struct op_node *node, const struct op_row *row)
{
    node->time_ps = add_capped(node->time_ps, row->self_ps);
    node->occurrences = node->occurrences == UNKNOWN || row->occurrences == UNKNOWN
                            ? UNKNOWN
                            : add_capped(node->occurrences, row->occurrences);
    op_row_add_usage(row, &node->usage);
    if (!node->peaks && row->usage.cost.basis != COST_UNKNOWN)
        node->peaks = &row->peaks;
    if (!node->row) {
        node->row = row;
        node->op = &row->op;
    }
}

static bool path_passes(struct grower *grower, const struct op_row *row, const struct op_path *path)
{
    struct request *request = grower->request;
    bool passes = op_row_passes(request, row);
    struct arena scratch = {0};

    for (size_t i = 0; !passes && request->filter.field == FIELD_NAME && i < path->count; i++)
        passes =
            filter_matches(&request->filter.filter, arena_text(&scratch, path->parts[i].start, path->parts[i].length));
    arena_free(&scratch);
    return passes;
}

static uint32_t add_under(struct grower *grower, uint32_t parent, uint64_t key, struct slice name, enum node_kind kind,
                          const struct op_row *row)
{
    uint32_t index = branch_under(grower, parent, key, name, kind);

    add_to_node(&grower->branches.items[index].node, row);
    return index;
}

static void add_op(struct grower *grower, const struct op_row *row)
{
    const struct op *op = &row->op;
    struct op_path path = op_path(&grower->terms, op, grower->request->query.grouping, grower->request->arena);
    const char *original = *op->duplicate_of ? op->duplicate_of : op->name;
    uint64_t program = hash_text(op->program), key = grower->branches.items->node.tree.key;
    uint32_t at = 0;

    if (!path_passes(grower, row, &path))
        return;
    add_to_node(&grower->branches.items->node, row);
    for (size_t i = 0; i < path.count; i++) {
        enum node_kind kind = i == 0 && path.starts_with_program ? NODE_PROGRAM : NODE_GROUP;

        key = key_under(key, path.parts[i], kind, 0);
        at = add_under(grower, at, key, path.parts[i], kind, row);
    }
    /* An op keeps its key whether or not its duplicates are in scope. */
    key = key_under(key, slice_of(original), NODE_DUPLICATES, program);
    if (idmap_get(&grower->originals, hash_text(original)) != NONE)
        at = add_under(grower, at, key, slice_of(original), NODE_DUPLICATES, row);
    add_under(grower, at, key_under(key, slice_of(op->name), NODE_OP, program), slice_of(op->name), NODE_OP, row);
}

static void emit(struct grower *grower, struct op_node node, int64_t depth)
{
    static const char *const kinds[] = {"group", "program", "idle", "duplicates", "op", "fused"};
    bool costed = node.usage.cost.basis != COST_UNKNOWN;

    node.tree.depth = depth;
    node.tree.starts_folded = node.kind >= NODE_OP;
    node.kind_name = kinds[node.kind];
    node.provenance = node.kind >= NODE_OP ? node.op->provenance : NULL;
    node.source = node.kind >= NODE_OP ? node.op->source : NULL;
    node.occurrences = node.kind == NODE_OP || node.kind == NODE_DUPLICATES ? node.occurrences : UNKNOWN;
    node.flops = costed ? round_capped(node.usage.cost.flops) : UNKNOWN;
    node.bytes = costed && node.kind != NODE_FUSED && !cost_lacks_bytes(&node.usage.cost)
                     ? round_capped(node.usage.cost.bytes)
                     : UNKNOWN;
    node.time_share = node.time_ps == UNKNOWN ? NAN : ratio((double)node.time_ps, (double)grower->whole_ps);
    node.costed_share = ratio(node.usage.costed_ps, (double)node.time_ps);
    node.flops_util = usage_flops(&node.usage);
    node.hbm_util = usage_hbm(&node.usage);
    /* Only time with a known cost and both peaks can be called wasted. */
    double used = isnan(node.flops_util + node.hbm_util) ? NAN : MIN(MAX(node.flops_util, node.hbm_util), 1);
    node.wasted_share = node.kind == NODE_IDLE ? node.time_share : node.time_share * node.costed_share * (1 - used);
    if (depth == 0 || node.kind == NODE_IDLE)
        node.costed_share =
            ratio(node.usage.costed_ps - (double)grower->idle_ps, (double)(node.time_ps - grower->idle_ps));
    vec_push(&grower->rows, node);
}

static int by_flops(const void *left, const void *right, void *ops)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = COMPARE(((const struct op *)ops)[b].cost.flops, ((const struct op *)ops)[a].cost.flops);

    return order ? order : COMPARE(a, b);
}

static void emit_fused(struct grower *grower, const struct op_node *parent, const struct op *ops, size_t count,
                       int64_t depth)
{
    size_t *order = xcalloc(count, sizeof *order);

    for (size_t i = 0; i < count; i++)
        order[i] = i;
    sort_with(order, count, sizeof *order, by_flops, (void *)ops);
    for (size_t i = 0; i < count; i++) {
        const struct op *op = &ops[order[i]];
        struct op_node node = {.tree.key = hash_mix(parent->tree.key, order[i] + 1),
                               .name = op->name,
                               .kind = NODE_FUSED,
                               .time_ps = UNKNOWN,
                               .op = op,
                               .row = parent->row};

        cost_add(&node.usage.cost, &op->cost, (double)MAX(parent->row->occurrences, 1));
        emit(grower, node, depth);
        emit_fused(grower, &node, op->children, op->child_count, depth + 1);
    }
    free(order);
}

static int by_time(const void *left, const void *right, void *branches)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(((struct branch *)branches)[b].node.time_ps, ((struct branch *)branches)[a].node.time_ps);

    return order ? order : COMPARE(a, b);
}

/* Recurses no deeper than an op_path is long. */
static void emit_branch(struct grower *grower, uint32_t index, int64_t depth)
{
    struct branch *branch = &grower->branches.items[index];
    struct op_node *node = &branch->node;
    bool stands_for_one = node->kind == NODE_DUPLICATES && branch->children.count == 1;

    sort_with(branch->children.items, branch->children.count, sizeof(uint32_t), by_time, grower->branches.items);
    if (node->kind == NODE_DUPLICATES && !stands_for_one)
        node->name = arena_printf(grower->request->arena, "%s and its duplicate(s)", node->op->name);
    if (!stands_for_one)
        emit(grower, *node, depth);
    for (size_t i = 0; i < branch->children.count; i++)
        emit_branch(grower, branch->children.items[i], depth + !stands_for_one);
    if (node->kind == NODE_OP && !is_cancelled(grower->request->progress)) {
        size_t count;
        const struct op *fused = op_fused(node->row->host, node->op, &count, grower->request->arena);

        emit_fused(grower, node, fused, count, depth + 1);
    }
    free(branch->children.items);
}

static void add_idle(struct grower *grower, int64_t idle_ps)
{
    struct slice name = slice_of("IDLE");
    uint32_t idle = branch_under(grower, 0, key_under(0, name, NODE_IDLE, 0), name, NODE_IDLE);
    struct op_node *nodes[] = {&grower->branches.items[0].node, &grower->branches.items[idle].node};

    grower->idle_ps = idle_ps;
    for (size_t i = 0; i < COUNT(nodes); i++) {
        nodes[i]->time_ps = add_capped(nodes[i]->time_ps, idle_ps);
        usage_add_empty(&nodes[i]->usage, (double)idle_ps);
    }
}

struct op_tree op_tree_compute(struct request *request)
{
    const struct query *query = &request->query;
    struct op_tree tree = {.table = op_table_compute(request)};
    struct grower grower = {.request = request};
    struct slice root = slice_of(arena_printf(request->arena, "by_%s", grouping_names[query->grouping]));

    grower.whole_ps = add_capped(tree.table.op_ps, query->with_idle ? tree.table.idle_ps : 0);
    branch_under(&grower, NONE, key_under(0, root, NODE_GROUP, 0), root, NODE_GROUP);
    for (size_t i = 0; (query->grouping == GROUP_BY_LAYER || query->grouping == GROUP_BY_PASS) && i < tree.table.count;
         i++)
        model_terms_learn(&grower.terms, &tree.table.rows[i].op);
    for (size_t i = 0; i < tree.table.count; i++) {
        const struct op *op = &tree.table.rows[i].op;

        grower.terms.has_programs |= *op->program;
        if (*op->duplicate_of)
            idmap_put(&grower.originals, hash_text(op->duplicate_of), 0);
    }
    for (size_t i = 0; i < tree.table.count; i++)
        add_op(&grower, &tree.table.rows[i]);
    if (query->with_idle && tree.table.devices && request->filter.field == FIELD_NAME &&
        filter_matches(&request->filter.filter, "IDLE") && !filter_is_set(&request->programs))
        add_idle(&grower, tree.table.idle_ps);
    if (grower.branches.count > 1)
        emit_branch(&grower, 0, 0);
    for (size_t i = 0; tree.table.has_only_shares && i < grower.rows.count; i++) {
        grower.rows.items[i].time_ps = grower.rows.items[i].flops = grower.rows.items[i].bytes = UNKNOWN;
        grower.rows.items[i].usage = (struct usage){0};
    }
    tree.nodes = arena_adopt(request->arena, grower.rows.items);
    tree.count = grower.rows.count;
    free(grower.branches.items);
    idmap_free(&grower.by_key);
    idmap_free(&grower.originals);
    model_terms_free(&grower.terms);
    return tree;
}
