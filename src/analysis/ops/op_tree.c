#include "analysis/ops/op_tree.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/ops/op_path.h"
#include "base/text.h"

/* A child is a branch, or with this bit one of the totals. An op gets its node only as the rows are written. */
#define LEAF 0x80000000U

struct branch {
    struct op_node node;
    struct usage usage;
    const struct op_total *costed; /* the longest under it that has a cost; or NULL */
    VEC(uint32_t) children;
};

struct grower {
    struct request *request;
    struct op_totals totals;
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

static void add_to_branch(struct branch *branch, const struct op_total *total, const struct op_row *row)
{
    struct op_node *node = &branch->node;

    node->time_ps = add_capped(node->time_ps, row->self_ps);
    node->occurrences = node->occurrences == UNKNOWN || row->occurrences == UNKNOWN
                            ? UNKNOWN
                            : add_capped(node->occurrences, row->occurrences);
    op_row_add_usage(row, &branch->usage);
    if (!branch->costed && row->usage.cost.basis != COST_UNKNOWN)
        branch->costed = total;
    if (!node->total) {
        node->total = total;
        node->op = total->op;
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

static uint64_t key_of_duplicates(uint64_t above, const struct op *op)
{
    return key_under(above, slice_of(*op->duplicate_of ? op->duplicate_of : op->name), NODE_DUPLICATES,
                     hash_text(op->program));
}

static void add_op(struct grower *grower, uint32_t index)
{
    const struct op_total *total = &grower->totals.items[index];
    const struct op *op = total->op;
    struct op_row row = op_row_of(total, &grower->totals, &grower->request->query.scope);
    struct op_path path = op_path(&grower->terms, op, grower->request->query.grouping, grower->request->arena);
    const char *original = *op->duplicate_of ? op->duplicate_of : op->name;
    uint64_t key = grower->branches.items->node.tree.key;
    uint32_t at = 0;

    if (!path_passes(grower, &row, &path))
        return;
    add_to_branch(grower->branches.items, total, &row);
    for (size_t i = 0; i < path.count; i++) {
        enum node_kind kind = i == 0 && path.starts_with_program ? NODE_PROGRAM : NODE_GROUP;

        key = key_under(key, path.parts[i], kind, 0);
        at = branch_under(grower, at, key, path.parts[i], kind);
        add_to_branch(&grower->branches.items[at], total, &row);
    }
    if (idmap_get(&grower->originals, hash_text(original)) != NONE) {
        at = branch_under(grower, at, key_of_duplicates(key, op), slice_of(original), NODE_DUPLICATES);
        add_to_branch(&grower->branches.items[at], total, &row);
    }
    vec_push(&grower->branches.items[at].children, LEAF | index);
}

/* Most nodes of a large tree have nothing to keep here. */
static void keep_usage(struct grower *grower, struct op_node *node, const struct branch *branch)
{
    static const struct usage none;
    struct arena *arena = grower->request->arena;
    const struct usage *usage = &branch->usage;
    bool says_nothing = usage->cost.basis == COST_UNKNOWN && usage->link_ps == 0 && usage->empty_ps == 0;

    node->usage = says_nothing || grower->totals.has_only_shares
                      ? &none
                      : memcpy(arena_new(arena, struct usage, 1), usage, sizeof *usage);
    if (branch->costed) {
        struct peaks *peaks = arena_new(arena, struct peaks, 1);

        *peaks = op_total_peaks(branch->costed, &grower->request->query.scope);
        node->peaks = peaks;
    }
}

static void emit(struct grower *grower, const struct branch *branch, int64_t depth)
{
    static const char *const kinds[] = {"group", "program", "idle", "duplicates", "op", "fused"};
    const struct usage *usage = &branch->usage;
    struct op_node node = branch->node;
    bool costed = usage->cost.basis != COST_UNKNOWN;

    node.tree.depth = depth;
    node.tree.starts_folded = node.kind >= NODE_OP;
    node.kind_name = kinds[node.kind];
    node.provenance = node.kind >= NODE_OP ? node.op->provenance : NULL;
    node.source = node.kind >= NODE_OP ? node.op->source : NULL;
    node.occurrences = node.kind == NODE_OP || node.kind == NODE_DUPLICATES ? node.occurrences : UNKNOWN;
    node.flops = costed ? round_capped(usage->cost.flops) : UNKNOWN;
    node.bytes = costed && node.kind != NODE_FUSED && !cost_lacks_bytes(&usage->cost) ? round_capped(usage->cost.bytes)
                                                                                      : UNKNOWN;
    node.time_share = node.time_ps == UNKNOWN ? NAN : ratio((double)node.time_ps, (double)grower->whole_ps);
    node.costed_share = ratio(usage->costed_ps, (double)node.time_ps);
    node.flops_util = usage_flops(usage);
    node.hbm_util = usage_hbm(usage);
    /* Only time with a known cost and both peaks can be called wasted. */
    double used = isnan(node.flops_util + node.hbm_util) ? NAN : MIN(MAX(node.flops_util, node.hbm_util), 1);
    node.wasted_share = node.kind == NODE_IDLE ? node.time_share : node.time_share * node.costed_share * (1 - used);
    if (depth == 0 || node.kind == NODE_IDLE)
        node.costed_share = ratio(usage->costed_ps - (double)grower->idle_ps, (double)(node.time_ps - grower->idle_ps));
    if (grower->totals.has_only_shares)
        node.time_ps = node.flops = node.bytes = UNKNOWN;
    keep_usage(grower, &node, branch);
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
        struct branch fused = {.node = {.tree.key = hash_mix(parent->tree.key, order[i] + 1),
                                        .name = op->name,
                                        .kind = NODE_FUSED,
                                        .time_ps = UNKNOWN,
                                        .op = op,
                                        .total = parent->total}};
        int64_t runs = parent->total->op->has_unknown_runs ? 1 : MAX(parent->total->occurrences, 1);

        cost_add(&fused.usage.cost, &op->cost, (double)runs);
        emit(grower, &fused, depth);
        emit_fused(grower, &fused.node, op->children, op->child_count, depth + 1);
    }
    free(order);
}

/* An op keeps its key whether or not its duplicates are in scope. */
static void emit_op(struct grower *grower, const struct op_node *parent, const struct op_total *total, int64_t depth)
{
    const struct op *op = total->op;
    struct op_row row = op_row_of(total, &grower->totals, &grower->request->query.scope);
    uint64_t above = parent->kind == NODE_DUPLICATES ? parent->tree.key : key_of_duplicates(parent->tree.key, op);
    struct branch leaf = {.node = {.tree.key = key_under(above, slice_of(op->name), NODE_OP, hash_text(op->program)),
                                   .name = op->name,
                                   .kind = NODE_OP}};

    add_to_branch(&leaf, total, &row);
    emit(grower, &leaf, depth);
    if (!is_cancelled(grower->request->progress)) {
        size_t count;
        const struct op *fused = op_fused(total->host, op, &count, grower->request->arena);

        emit_fused(grower, &leaf.node, fused, count, depth + 1);
    }
}

static int64_t time_of_child(const struct grower *grower, uint32_t child)
{
    return child & LEAF ? grower->totals.items[child & ~LEAF].self_ps : grower->branches.items[child].node.time_ps;
}

/* The place of its longest op among the totals; idle time is last. */
static size_t rank_of_child(const struct grower *grower, uint32_t child)
{
    const struct op_total *total =
        child & LEAF ? &grower->totals.items[child & ~LEAF] : grower->branches.items[child].node.total;

    return total ? (size_t)(total - grower->totals.items) : SIZE_MAX;
}

static int by_time(const void *left, const void *right, void *grower)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int64_t a_ps = time_of_child(grower, a), b_ps = time_of_child(grower, b);

    return a_ps != b_ps ? COMPARE(b_ps, a_ps) : COMPARE(rank_of_child(grower, a), rank_of_child(grower, b));
}

/* Recurses no deeper than an op_path is long. */
static void emit_branch(struct grower *grower, uint32_t index, int64_t depth)
{
    struct branch *branch = &grower->branches.items[index];
    struct op_node *node = &branch->node;
    bool stands_for_one = node->kind == NODE_DUPLICATES && branch->children.count == 1;

    sort_with(branch->children.items, branch->children.count, sizeof(uint32_t), by_time, grower);
    if (node->kind == NODE_DUPLICATES && !stands_for_one)
        node->name = arena_printf(grower->request->arena, "%s and its duplicate(s)", node->op->name);
    if (!stands_for_one)
        emit(grower, branch, depth);
    for (size_t i = 0; i < branch->children.count; i++) {
        uint32_t child = branch->children.items[i];

        if (child & LEAF)
            emit_op(grower, node, &grower->totals.items[child & ~LEAF], depth + !stands_for_one);
        else
            emit_branch(grower, child, depth + !stands_for_one);
    }
    free(branch->children.items);
}

static void add_idle(struct grower *grower, int64_t idle_ps)
{
    struct slice name = slice_of("IDLE");
    uint32_t idle = branch_under(grower, 0, key_under(0, name, NODE_IDLE, 0), name, NODE_IDLE);
    struct branch *both[] = {&grower->branches.items[0], &grower->branches.items[idle]};

    grower->idle_ps = idle_ps;
    for (size_t i = 0; i < COUNT(both); i++) {
        both[i]->node.time_ps = add_capped(both[i]->node.time_ps, idle_ps);
        usage_add_empty(&both[i]->usage, (double)idle_ps);
    }
}

struct op_tree op_tree_compute(struct request *request)
{
    const struct query *query = &request->query;
    struct op_tree tree = {.totals = op_totals_compute(request, request->arena)};
    struct grower grower = {.request = request, .totals = tree.totals};
    struct slice root = slice_of(arena_printf(request->arena, "by_%s", grouping_names[query->grouping]));

    grower.whole_ps = add_capped(tree.totals.op_ps, query->with_idle ? tree.totals.idle_ps : 0);
    branch_under(&grower, NONE, key_under(0, root, NODE_GROUP, 0), root, NODE_GROUP);
    for (size_t i = 0; (query->grouping == GROUP_BY_LAYER || query->grouping == GROUP_BY_PASS) && i < tree.totals.count;
         i++)
        model_terms_learn(&grower.terms, tree.totals.items[i].op);
    for (size_t i = 0; i < tree.totals.count; i++) {
        const struct op *op = tree.totals.items[i].op;

        grower.terms.has_programs |= *op->program;
        if (*op->duplicate_of)
            idmap_put(&grower.originals, hash_text(op->duplicate_of), 0);
    }
    for (uint32_t i = 0; i < tree.totals.count; i++)
        add_op(&grower, i);
    if (query->with_idle && tree.totals.devices && request->filter.field == FIELD_NAME &&
        filter_matches(&request->filter.filter, "IDLE") && !filter_is_set(&request->programs))
        add_idle(&grower, tree.totals.idle_ps);
    if (grower.branches.items->children.count)
        emit_branch(&grower, 0, 0);
    tree.nodes = arena_adopt(request->arena, grower.rows.items);
    tree.count = grower.rows.count;
    free(grower.branches.items);
    idmap_free(&grower.by_key);
    idmap_free(&grower.originals);
    model_terms_free(&grower.terms);
    return tree;
}
