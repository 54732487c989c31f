#include "analysis/layers/block_sums.h"

#include <assert.h>
#include <stdlib.h>

#include "analysis/layers/align.h"
#include "base/text.h"

/* Of the blocks before it, so many are compared with a new one. */
enum { MOST_LOOKED_AT = 1024, MOST_ALIGNED = 16 };

static struct strip strip_of(const struct layer_block *block)
{
    struct likeness *is = xcalloc(block->ops.count, sizeof *is);

    for (size_t i = 0; i < block->ops.count; i++)
        is[i] = block->ops.items[i].is;
    return (struct strip){is, block->ops.count, 1};
}

/* Sets the place in `into` of each of the block's ops. */
static bool is_like(const struct layer_block *into, const struct layer_block *block, uint32_t *places)
{
    struct strip ops = strip_of(block), pattern = strip_of(into);
    int64_t worth = align_whole(ops, pattern, places);

    free((void *)ops.first);
    free((void *)pattern.first);
    return 3 * worth >= SAME_WORK * (int64_t)(ops.count + pattern.count);
}

static void add_op(struct layer_op *sum, const struct layer_op *op)
{
    sum->runs = add_capped(sum->runs, op->runs);
    sum->total_ps = add_capped(sum->total_ps, op->total_ps);
    sum->varies |= op->varies || op->is.work != sum->is.work;
}

/* The block's layers are those from `first` on. Its ops that have no place go after the one before them. */
static void add_ops(struct layer_block *into, const struct layer_block *block, const uint32_t *places, uint32_t first,
                    struct arena *arena)
{
    struct layer_ops ops = {0};
    size_t passed = 0;

    for (size_t i = 0; i < block->ops.count; i++) {
        const struct layer_op *op = &block->ops.items[i];

        if (places[i] == NONE)
            continue;
        add_op(&into->ops.items[places[i]], op);
        for (int64_t *sum = into->ops.items[places[i]].layer_ps + first, layer = 0; layer < block->layers; layer++)
            sum[layer] = add_capped(sum[layer], op->layer_ps[layer]);
    }
    for (size_t i = 0; i < block->ops.count; i++) {
        while (places[i] != NONE && passed <= places[i])
            vec_push(&ops, into->ops.items[passed++]);
        if (places[i] != NONE)
            continue;

        struct layer_op op = block->ops.items[i];

        op.layer_ps = arena_new(arena, int64_t, into->layers);
        memcpy(op.layer_ps + first, block->ops.items[i].layer_ps, block->layers * sizeof *op.layer_ps);
        vec_push(&ops, op);
    }
    while (passed < into->ops.count)
        vec_push(&ops, into->ops.items[passed++]);
    free(into->ops.items);
    into->ops = ops;
}

static void add_layers(struct layer_block *into, const struct layer_block *block, struct arena *arena)
{
    size_t old = into->layers;
    const char **names = arena_new(arena, const char *, old + block->layers);

    into->layers += block->layers;
    for (size_t i = 0; i < into->layers; i++)
        names[i] = i < old ? into->names[i] : block->names[i - old];
    into->names = names;
    for (size_t i = 0; i < into->ops.count; i++)
        into->ops.items[i].layer_ps =
            memcpy(arena_new(arena, int64_t, into->layers), into->ops.items[i].layer_ps, old * sizeof(int64_t));
}

/* In one step, a stack with the layers of an earlier one is another round; any other goes on where that broke off. */
static bool is_another_round(const struct layer_block *into, const struct layer_block *block)
{
    return into->layers == block->layers && equals(into->names[0], block->names[0]);
}

static double layer_time_ps(const struct layer_block *block)
{
    double time_ps = 0;

    for (size_t i = 0; i < block->ops.count; i++)
        time_ps += block->ops.items[i].is.op_class == CLASS_COLLECTIVE ? 0 : (double)block->ops.items[i].total_ps;
    return time_ps / block->layers / (double)block->rounds;
}

/* A vision tower has the ops of the text model after it, at another size. */
static bool may_go_on(const struct layer_block *into, const struct layer_block *block)
{
    return into->rounds == 1 && are_of_one_size(layer_time_ps(into), layer_time_ps(block));
}

static bool may_join(const struct layer_block *into, const struct layer_block *block, bool is_stack)
{
    if (is_stack ? !is_another_round(into, block) && !may_go_on(into, block)
                 : into->layers != block->layers || into->rounds != block->rounds)
        return false;
    return equals(into->kind, block->kind) && equals(into->pass, block->pass);
}

static void add_block(struct block_sums *sums, const struct layer_block *block, bool is_stack)
{
    uint32_t *places = xcalloc(block->ops.count, sizeof *places), first = 0;
    struct layer_block *into = NULL;
    size_t count = sums->is.blocks.count;

    assert(sums->is.blocks.items || !sums->is.blocks.capacity);
    for (size_t back = 1, aligned = 0; !into && back <= MIN(count, MOST_LOOKED_AT) && aligned < MOST_ALIGNED; back++) {
        struct layer_block *earlier = &sums->is.blocks.items[count - back];

        if (!may_join(earlier, block, is_stack))
            continue;
        aligned++;
        into = is_like(earlier, block, places) ? earlier : NULL;
    }
    if (!into) {
        vec_push(&sums->is.blocks,
                 (struct layer_block){block->kind, block->pass, .rounds = block->rounds, .steps = block->steps});
        into = vec_last(&sums->is.blocks);
        add_layers(into, block, sums->arena);
        memset(places, 0xff, block->ops.count * sizeof *places);
    } else if (!is_stack) {
        into->steps = add_capped(into->steps, block->steps);
    } else if (is_another_round(into, block)) {
        into->rounds++;
    } else {
        first = into->layers;
        add_layers(into, block, sums->arena);
    }
    add_ops(into, block, places, first, sums->arena);
    free(places);
}

void block_sums_add_stack(struct block_sums *sums, const struct layer_block *stack)
{
    add_block(sums, stack, true);
}

void block_sums_add_outside(struct block_sums *sums, const struct layer_op *op)
{
    uint32_t index = idmap_get(&sums->outside, op->is.work);

    if (index != NONE) {
        add_op(&sums->is.outside.items[index], op);
        return;
    }
    idmap_put(&sums->outside, op->is.work, (uint32_t)sums->is.outside.count);
    vec_push(&sums->is.outside, *op);
    vec_last(&sums->is.outside)->layer_ps = NULL;
}

void block_sums_add(struct block_sums *sums, const struct layer_sums *more)
{
    for (size_t i = 0; i < more->blocks.count; i++)
        add_block(sums, &more->blocks.items[i], false);
    for (size_t i = 0; i < more->outside.count; i++)
        block_sums_add_outside(sums, &more->outside.items[i]);
    sums->is.too_long |= more->too_long;
}

struct layer_sums block_sums_finish(struct block_sums *sums)
{
    for (size_t i = 0; i < sums->is.blocks.count; i++)
        arena_adopt(sums->arena, sums->is.blocks.items[i].ops.items);
    arena_adopt(sums->arena, sums->is.blocks.items);
    arena_adopt(sums->arena, sums->is.outside.items);
    idmap_free(&sums->outside);
    return sums->is;
}
