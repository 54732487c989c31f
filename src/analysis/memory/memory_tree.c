#include "analysis/memory/memory_tree.h"

#include <stdlib.h>

#include "analysis/memory/heap_roles.h"
#include "analysis/memory/source_lines.h"
#include "base/text.h"
#include "names/memory/buffers.h"
#include "names/scopes.h"

enum { DEEPEST = 300 };
#define LEAST_OPEN_SHARE 0.1

struct branch {
    struct memory_node node;
    uint32_t parent, first_child; /* the second among the sorted */
    bool is_frame;
};

struct grower {
    VEC(struct branch) branches;
    struct idmap by_key;
    const struct holding *holding;
    uint32_t at; /* the branch that it has reached, or NONE */
    struct arena *arena;
};

static void agree(const char **common, const char *own)
{
    if (*common && !equals(*common, own))
        *common = NULL;
}

/* Returns the branch if it is new, and has yet to be named. */
static struct branch *descend(struct grower *in, struct slice identity)
{
    const struct holding *holding = in->holding;
    struct tree_row above = in->at == NONE ? (struct tree_row){-1, 1, false} : in->branches.items[in->at].node.tree;
    uint64_t key = hash_mix(above.key, hash_bytes(identity.start, identity.length));
    uint32_t index = idmap_get(&in->by_key, key);

    if (index == NONE) {
        idmap_put(&in->by_key, key, (uint32_t)in->branches.count);
        vec_push(&in->branches, (struct branch){{{above.depth + 1, key, false},
                                                 NULL,
                                                 holding->source,
                                                 holding->shape,
                                                 buffer_role_names[holding->role],
                                                 holding->bytes,
                                                 holding->count,
                                                 .op = holding->op},
                                                in->at,
                                                NONE,
                                                false});
        in->at = (uint32_t)in->branches.count - 1;
        return vec_last(&in->branches);
    }

    struct memory_node *node = &in->branches.items[in->at = index].node;

    node->bytes = add_capped(node->bytes, holding->bytes);
    node->count = node->count == UNKNOWN || holding->count == UNKNOWN ? UNKNOWN : node->count + holding->count;
    node->op = NULL;
    agree(&node->shape, holding->shape);
    agree(&node->role, buffer_role_names[holding->role]);
    if (!in->branches.items[index].is_frame)
        agree(&node->source, holding->source);
    return NULL;
}

static void descend_to(struct grower *in, struct slice name, const char *if_empty)
{
    struct slice shown = name.length ? name : slice_of(if_empty);
    struct branch *fresh = descend(in, shown);

    if (fresh)
        fresh->node.name = arena_text(in->arena, shown.start, shown.length);
}

/* "file:line:column function" is shown as "name.py:line function". Calls on one line are one frame. */
static void descend_to_frame(struct grower *in, struct slice frame)
{
    int64_t line;
    struct slice file = source_split(frame, &line);
    const char *end = frame.start + frame.length;
    const char *gap = memchr(file.start + file.length, ' ', frame.length - file.length);
    struct slice place = {file.start,
                          line == UNKNOWN ? 0 : file.length + 1 + strspn(file.start + file.length + 1, "0123456789")};

    if (line == UNKNOWN) {
        descend_to(in, frame, "(unnamed)");
        return;
    }

    struct branch *fresh = descend(in, place);

    if (fresh) {
        fresh->is_frame = true;
        fresh->node.source = arena_text(in->arena, place.start, place.length);
        fresh->node.name = arena_printf(in->arena, "%s%.*s", base_name(fresh->node.source), gap ? (int)(end - gap) : 0,
                                        gap ? gap : "");
    }
}

static void descend_stack(struct grower *in, const char *stack)
{
    const char *end = stack + strlen(stack);

    for (int depth = 0; end > stack && depth < DEEPEST; depth++) {
        const char *newline = memrchr(stack, '\n', (size_t)(end - stack)), *start = newline ? newline + 1 : stack;

        descend_to_frame(in, (struct slice){start, (size_t)(end - start)});
        end = newline ? newline : stack;
    }
}

static void descend_scopes(struct grower *in, const char *provenance)
{
    struct slice rest = framework_op_parse(provenance).name, part;

    for (int depth = 0; depth < DEEPEST && path_next(&rest, &part); depth++)
        descend_to(in, part, "");
    if (in->at == NONE)
        descend_to(in, slice_of("(no scope)"), "");
}

static void add_holding(struct grower *in, enum grouping grouping)
{
    const struct holding *holding = in->holding;
    /* A block's name is its frame, which a path by stack has said already. */
    bool is_named_by_stack = !holding->op && *holding->stack;

    if (grouping == GROUP_BY_STACK && (*holding->stack || *holding->source))
        descend_stack(in, *holding->stack ? holding->stack : holding->source);
    else if (grouping == GROUP_BY_STACK)
        descend_to(in, slice_of("(no stack)"), "");
    else if (grouping == GROUP_BY_SHAPE)
        descend_to(in, shape_less_layout(holding->shape), "(no shape)");
    else if (grouping == GROUP_BY_SOURCE)
        descend_to(in, slice_of(holding->source), "(no source)");
    else if (grouping == GROUP_BY_PROVENANCE)
        descend_scopes(in, holding->provenance);
    else
        descend_to(in, slice_of(buffer_role_names[holding->role]), "");
    if (grouping == GROUP_BY_ROLE && holding->op && *holding->source)
        descend_to(in, slice_of(base_name(holding->source)), "");
    if (grouping != GROUP_BY_STACK || !is_named_by_stack)
        descend_to(in, slice_of(holding->name), "(unnamed)");
}

static int by_parent_then_size(const void *left, const void *right, void *branches)
{
    const struct branch *a = (struct branch *)branches + *(const uint32_t *)left;
    const struct branch *b = (struct branch *)branches + *(const uint32_t *)right;

    if (a->parent != b->parent)
        return COMPARE(a->parent + 1, b->parent + 1);
    return a->node.bytes != b->node.bytes ? COMPARE(b->node.bytes, a->node.bytes)
                                          : strverscmp(a->node.name, b->node.name);
}

static void list_siblings(const struct grower *in, const uint32_t *order, uint32_t first, struct memory_tree *tree)
{
    const struct branch *all = in->branches.items;

    for (size_t i = first; i < in->branches.count && all[order[i]].parent == all[order[first]].parent; i++) {
        tree->nodes[tree->count++] = all[order[i]].node;
        list_siblings(in, order, all[order[i]].first_child, tree);
    }
}

enum grouping memory_grouping(enum grouping asked)
{
    return asked == GROUP_BY_STACK || asked == GROUP_BY_SHAPE || asked == GROUP_BY_SOURCE ||
                   asked == GROUP_BY_PROVENANCE
               ? asked
               : GROUP_BY_ROLE;
}

struct memory_tree memory_tree_of(const struct holdings *holdings, enum grouping grouping, struct arena *arena)
{
    struct grower in = {.arena = arena};
    bool is_deep = grouping == GROUP_BY_STACK || grouping == GROUP_BY_PROVENANCE;

    for (size_t i = 0; i < holdings->count; i++) {
        in.holding = &holdings->items[i];
        in.at = NONE;
        add_holding(&in, memory_grouping(grouping));
    }

    struct memory_tree tree = {arena_new(arena, struct memory_node, in.branches.count), 0};
    uint32_t *order = xcalloc(in.branches.count, sizeof *order);

    for (uint32_t i = 0; i < in.branches.count; i++) {
        struct memory_node *node = &in.branches.items[i].node;

        order[i] = i;
        node->bytes_share = ratio((double)node->bytes, (double)holdings->whole_bytes);
        node->tree.starts_folded = !is_deep || (grouping == GROUP_BY_STACK && !in.branches.items[i].is_frame) ||
                                   node->bytes_share < LEAST_OPEN_SHARE;
    }
    sort_with(order, in.branches.count, sizeof *order, by_parent_then_size, in.branches.items);
    for (uint32_t i = (uint32_t)in.branches.count; i-- > 0;)
        if (in.branches.items[order[i]].parent != NONE)
            in.branches.items[in.branches.items[order[i]].parent].first_child = i;
    list_siblings(&in, order, 0, &tree);
    free(order);
    free(in.branches.items);
    idmap_free(&in.by_key);
    return tree;
}
