#include "analysis/ops/code_tree.h"

#include <stdlib.h>

#include "base/text.h"
#include "names/calls.h"
#include "names/scopes.h"
#include "names/sources.h"

enum { DEEPEST_STACK = 200 };

struct branch {
    struct code_row row;
    VEC(uint32_t) children;
};

struct grower {
    struct request *request;
    struct intern keys; /* in step with branches */
    VEC(struct branch) branches;
    VEC(struct code_row) rows;
    bool any_stack;
};

static uint32_t add_under(struct grower *in, uint32_t parent, struct slice name, const struct code_row *leaf)
{
    uint64_t key =
        hash_mix(parent == NONE ? 1 : in->branches.items[parent].row.tree.key, hash_bytes(name.start, name.length));
    uint32_t index = intern_add(&in->keys, &key, sizeof key);

    if (index == in->branches.count) {
        vec_push(
            &in->branches,
            (struct branch){.row = {{parent == NONE ? 0 : in->branches.items[parent].row.tree.depth + 1, key, false},
                                    arena_text(in->request->arena, name.start, name.length),
                                    NULL,
                                    UNKNOWN,
                                    UNKNOWN,
                                    UNKNOWN,
                                    UNKNOWN,
                                    .host = leaf->host}});
        if (parent != NONE)
            vec_push(&in->branches.items[parent].children, index);
    }

    struct code_row *row = &in->branches.items[index].row;

    row->time_ps = add_known(row->time_ps, leaf->time_ps);
    row->flops = add_known(row->flops, leaf->flops);
    row->parameters = add_known(row->parameters, leaf->parameters);
    row->bytes = add_known(row->bytes, leaf->bytes);
    row->op = row->op ? row->op : leaf->op;
    return index;
}

/* A stack has its innermost frame first, as "file:line function". A frame shows with its file's name alone. */
static uint32_t add_frames(struct grower *in, uint32_t at, const char *stack, const struct code_row *leaf,
                           bool with_libraries)
{
    size_t end = strlen(stack) - ends_with(stack, "\n");

    in->any_stack |= end > 0;
    for (int depth = 0; end && depth < DEEPEST_STACK; depth++) {
        const char *before = memrchr(stack, '\n', end), *start = before ? before + 1 : stack;
        struct slice frame = {start, (size_t)(stack + end - start)};

        end = before ? (size_t)(before - stack) : 0;
        if (!with_libraries && frame_is_library(frame))
            continue;
        at = add_under(in, at, frame, leaf);

        struct code_row *row = &in->branches.items[at].row;
        const char *colon = row->source ? NULL : strchr(row->name, ':');

        if (colon) {
            const char *slash = memrchr(row->name, '/', (size_t)(colon - row->name));

            row->source = arena_text(in->request->arena, row->name,
                                     (size_t)(colon - row->name) + 1 + strspn(colon + 1, "0123456789"));
            row->name = slash ? slash + 1 : row->name;
        }
    }
    return at;
}

static void add_leaf(struct grower *in, const struct code_row *leaf, const char *type, const char *stack,
                     const char *scopes)
{
    enum grouping grouping = in->request->query.grouping;
    struct filter *filter = &in->request->filter.filter;
    struct slice rest = slice_of(scopes), part, next;

    if (!filter_matches(filter, leaf->name) && !filter_matches(filter, type) && !filter_matches(filter, stack))
        return;

    uint32_t at = add_under(in, NONE, slice_of("all"), leaf);

    if (grouping == GROUP_BY_CATEGORY) {
        at = add_under(in, at, slice_of(type), leaf);
    } else if (grouping == GROUP_BY_PROVENANCE || grouping == GROUP_BY_LAYER) {
        path_next(&rest, &part);
        for (int depth = 0; depth < DEEPEST_STACK && path_next(&rest, &next); part = next, depth++)
            at = add_under(in, at, part, leaf);
    } else {
        uint32_t own =
            *stack ? add_frames(in, at, stack, leaf, false) : add_under(in, at, slice_of("(no stack)"), leaf);

        /* Installed libraries are left out, unless they are all there is. */
        at = own != at ? own : add_frames(in, at, stack, leaf, true);
    }
    add_under(in, at, slice_of(leaf->name), leaf);
}

/* A node's time is that of its ops, on the device and on the host. */
static void add_nodes(struct grower *in, const struct host *host, const struct op_table tables[2])
{
    struct code_row *leaves = xcalloc(host->stored.nodes.count, sizeof *leaves);
    struct idmap by_name = {0};

    for (uint32_t i = 0; i < host->stored.nodes.count; i++) {
        const struct graph_node *node = &host->stored.nodes.items[i];

        leaves[i] = (struct code_row){.name = node->name,
                                      .time_ps = UNKNOWN,
                                      .flops = node->flops,
                                      .parameters = node->parameters,
                                      .bytes = node->bytes,
                                      .host = host};
        idmap_put(&by_name, hash_text(node->name), i);
    }
    for (size_t side = 0; side < 2; side++) {
        for (const struct op_row *row = tables[side].rows; row && row < tables[side].rows + tables[side].count; row++) {
            struct slice name = framework_op_parse(row->op.provenance).name;
            uint32_t node = idmap_get(&by_name, hash_bytes(name.start, name.length));

            if (node != NONE) {
                leaves[node].time_ps = add_known(leaves[node].time_ps, row->self_ps);
                leaves[node].op = leaves[node].op ? leaves[node].op : &row->op;
            }
        }
    }
    for (size_t i = 0; i < host->stored.nodes.count; i++)
        if (leaves[i].time_ps != UNKNOWN || leaves[i].flops || leaves[i].parameters)
            add_leaf(in, &leaves[i], host->stored.nodes.items[i].type, host->stored.nodes.items[i].stack,
                     leaves[i].name);
    idmap_free(&by_name);
    free(leaves);
}

static void add_ops(struct grower *in, const struct op_table *table)
{
    for (const struct op_row *row = table->rows; row && row < table->rows + table->count; row++) {
        bool has_own_cost = !op_row_encloses_others(row) || !*row->op.program;
        struct code_row leaf = {.name = row->op.name,
                                .time_ps = row->self_ps,
                                .flops = has_own_cost ? row->flops : UNKNOWN,
                                .parameters = UNKNOWN,
                                .bytes = UNKNOWN,
                                .host = row->host,
                                .op = &row->op};

        add_leaf(in, &leaf, row->op.category, *row->op.stack ? row->op.stack : row->op.source, row->op.provenance);
    }
}

static int by_time(const void *left, const void *right, void *branches)
{
    const struct code_row *a = &((struct branch *)branches)[*(const uint32_t *)left].row,
                          *b = &((struct branch *)branches)[*(const uint32_t *)right].row;

    if (a->time_ps != b->time_ps)
        return COMPARE(b->time_ps, a->time_ps);
    return a->flops != b->flops ? COMPARE(b->flops, a->flops) : strcmp(a->name, b->name);
}

/* Recurses no deeper than a stack is followed. */
static void emit(struct grower *in, struct branch *branch)
{
    branch->row.time_share = branch->row.time_ps == UNKNOWN
                                 ? NAN
                                 : ratio((double)branch->row.time_ps, (double)in->branches.items->row.time_ps);
    vec_push(&in->rows, branch->row);
    sort_with(branch->children.items, branch->children.count, sizeof(uint32_t), by_time, in->branches.items);
    for (size_t i = 0; i < branch->children.count; i++)
        emit(in, &in->branches.items[branch->children.items[i]]);
    free(branch->children.items);
}

struct code_tree code_tree_compute(struct request *request)
{
    struct op_table tables[2] = {op_table_compute(request), {0}};
    struct grower in = {.request = request};
    const struct host *graph = NULL;
    enum grouping grouping = request->query.grouping;

    /* Several files of one graph have the same nodes. */
    for (size_t h = request->run->hosts.count; h-- > 0;)
        graph =
            request->run->hosts.items[h]->stored.nodes.count && request_has_host(request, request->run->hosts.items[h])
                ? request->run->hosts.items[h]
                : graph;
    if (graph && !tables[0].on_host)
        tables[1] = op_table_of(request, true);
    if (graph)
        add_nodes(&in, graph, tables);
    else if (!tables[0].has_only_shares)
        add_ops(&in, &tables[0]);
    if (in.branches.count)
        emit(&in, in.branches.items);
    free(in.branches.items);
    intern_free(&in.keys);

    bool lacks_stacks =
        !in.any_stack && grouping != GROUP_BY_CATEGORY && grouping != GROUP_BY_PROVENANCE && grouping != GROUP_BY_LAYER;

    return (struct code_tree){arena_adopt(request->arena, in.rows.items), lacks_stacks ? 0 : in.rows.count,
                              lacks_stacks && !request_is_narrowed(request)
                                  ? "no op of this profile has a Python stack; PyTorch needs with_stack=True"
                                  : NULL};
}
