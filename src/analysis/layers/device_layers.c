#include "analysis/layers/device_layers.h"

#include <assert.h>
#include <stdlib.h>

#include "analysis/layers/block_sums.h"
#include "analysis/trace/steps.h"
#include "base/text.h"

/* An op that fewer than one layer in so many run is no part of the block. */
enum { RAREST_OP = 4 };

static bool is_whole(const struct step_reader *reader, const struct step *step)
{
    struct range window = step_window(host_steps(reader->host), step, reader->process);

    return !step->partial && range_length(window) && range_encloses(reader->within, window);
}

struct step_reader step_reader_open(const struct host *host, const struct process *process, struct range within)
{
    struct step_reader reader = {.host = host, .process = process, .within = within};
    const struct steps *steps = host_steps(host);

    for (size_t i = 0; i < steps->all.count; i++)
        reader.has_whole_step |= is_whole(&reader, &steps->all.items[i]);
    return reader;
}

static void find_stacks(struct step_reader *reader)
{
    uint64_t hash = 1;

    for (size_t i = 0; i < reader->sequence.count; i++)
        hash = hash_mix(hash, reader->sequence.items[i].does->is.work);
    if (hash == reader->hash)
        return;
    reader->hash = hash;
    arena_free(&reader->arena);
    reader->stacks = stacks_find(&reader->sequence, &reader->arena);
}

bool step_reader_next(struct step_reader *reader)
{
    const struct steps *steps = host_steps(reader->host);

    while (reader->next < MAX(steps->all.count, 1)) {
        const struct step *step = steps->all.count ? &steps->all.items[reader->next] : NULL;
        struct range range = range_clip(step ? step_window(steps, step, reader->process) : ALL_TIME, reader->within);

        reader->next++;
        if (!range_length(range) || (step && reader->has_whole_step && !is_whole(reader, step)))
            continue;
        if (!sequence_read(&reader->sequence, reader->host, reader->process, range)) {
            reader->too_long = true;
        } else if (reader->sequence.count) {
            reader->step = step;
            find_stacks(reader);
            return true;
        }
    }
    return false;
}

void step_reader_close(struct step_reader *reader)
{
    free(reader->sequence.items);
    arena_free(&reader->arena);
}

static struct layer_op op_of(const struct step_reader *reader, uint32_t index)
{
    const struct deed *does = reader->sequence.items[index].does;

    return (struct layer_op){does->name, reader->host, does->op, does->is, .is_kernel = reader->sequence.of_kernels};
}

static void add_outside(struct block_sums *sums, const struct step_reader *reader, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        struct layer_op op = op_of(reader, i);

        op.runs = 1;
        op.total_ps = reader->sequence.items[i].time_ps;
        block_sums_add_outside(sums, &op);
    }
}

/* An op of a stack, and where it belongs: those that a typical layer lacks go after the position that they first
 * follow. */
struct slot {
    struct layer_op op;
    uint32_t position, turn;
};

static int by_position(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;

    return a->position != b->position ? COMPARE(a->position, b->position) : COMPARE(a->turn, b->turn);
}

struct slots {
    struct slot *items;
    size_t count, capacity;
};

/* Sets each op's slot. */
static struct slots count_slots(const struct step_reader *reader, const struct stack *stack, uint32_t *slot_of)
{
    struct slots slots = {0};
    struct idmap extras = {0};
    uint32_t position = 0;

    for (uint32_t i = 0; i < stack->length; i++)
        vec_push(&slots, (struct slot){op_of(reader, stack->typical[i]), i, i});
    for (uint32_t i = stack->starts[0], at = 0; i < stack->starts[stack->layers]; i++, at++) {
        const struct item *item = &reader->sequence.items[i];

        position = stack->positions[at] != NONE ? stack->positions[at] : position;
        slot_of[at] = stack->positions[at] != NONE ? position : idmap_get(&extras, item->does->is.work);
        if (slot_of[at] == NONE) {
            idmap_put(&extras, item->does->is.work, slot_of[at] = (uint32_t)slots.count);
            vec_push(&slots, (struct slot){op_of(reader, i), position, slot_of[at]});
        }

        assert(slots.items);
        struct layer_op *op = &slots.items[slot_of[at]].op;

        op->runs++;
        op->total_ps = add_capped(op->total_ps, item->time_ps);
        op->varies |= item->does->is.work != op->is.work;
    }
    idmap_free(&extras);
    return slots;
}

static void add_stack(struct block_sums *sums, const struct step_reader *reader, const struct stack *stack,
                      struct layer_block block)
{
    uint32_t *slot_of = arena_new(sums->arena, uint32_t, stack->starts[stack->layers] - stack->starts[0]);
    struct slots slots = count_slots(reader, stack, slot_of);

    block.layers = stack->layers;
    block.names = arena_new(sums->arena, const char *, stack->layers);
    for (size_t i = 0; i < slots.count; i++)
        if (RAREST_OP * slots.items[i].op.runs >= stack->layers && slots.items[i].op.runs > (i >= stack->length))
            slots.items[i].op.layer_ps = arena_new(sums->arena, int64_t, stack->layers);
    for (uint32_t layer = 0; slots.items && layer < stack->layers; layer++) {
        block.names[layer] = stack_layer_name(stack, layer, &reader->sequence);
        for (uint32_t i = stack->starts[layer]; i < stack->starts[layer + 1]; i++) {
            int64_t *layer_ps = slots.items[slot_of[i - stack->starts[0]]].op.layer_ps;

            if (layer_ps)
                layer_ps[layer] = add_capped(layer_ps[layer], reader->sequence.items[i].time_ps);
            else
                add_outside(sums, reader, i, i + 1);
        }
    }
    vec_sort(&slots, by_position);
    for (size_t i = 0; i < slots.count; i++)
        if (slots.items[i].op.layer_ps)
            vec_push(&block.ops, slots.items[i].op);
    block_sums_add_stack(sums, &block);
    free(block.ops.items);
    free(slots.items);
}

static void add_step(struct block_sums *sums, const struct step_reader *reader, const char *kind)
{
    struct arena scratch = {0};
    struct block_sums step = {.arena = &scratch};
    bool trains = false;
    uint32_t done = 0;

    for (size_t i = 0; i < reader->sequence.count; i++)
        trains |= reader->sequence.items[i].does->is_backward;
    for (size_t i = 0; i < reader->stacks.count; i++) {
        const struct stack *stack = &reader->stacks.items[i];
        const char *pass = stack_is_backward(stack, &reader->sequence) ? "backward" : trains ? "forward" : "";

        add_outside(&step, reader, done, stack->starts[0]);
        add_stack(&step, reader, stack, (struct layer_block){kind, pass, .rounds = 1, .steps = 1});
        done = stack->starts[stack->layers];
    }
    add_outside(&step, reader, done, (uint32_t)reader->sequence.count);

    struct layer_sums found = block_sums_finish(&step);

    block_sums_add(sums, &found);
    arena_free(&scratch);
}

/* A server's phases and batch sizes run much the same kernels, but are never averaged together. */
static const char *kind_of(const struct step *step, struct arena *arena)
{
    if (step && step->load.is_served)
        return arena_printf(arena, "%s, %s", step->title, step->programs);
    return step ? step->title : "";
}

/* What ops do is not stored, since our rules for it may change. */
static void liken(struct layer_ops *ops)
{
    for (struct layer_op *op = ops->items; op && op < ops->items + ops->count; op++)
        op->is = likeness_of(op->name, op->op, op->is_kernel);
}

struct layer_sums device_layers(const struct host *host, const struct process *process, struct range within,
                                struct arena *arena, const struct progress *progress)
{
    struct block_sums sums = {.arena = arena};

    if (host->stored.unpack.layers) {
        host->stored.unpack.layers(host, process, &sums.is, arena);
        for (size_t i = 0; i < sums.is.blocks.count; i++)
            liken(&sums.is.blocks.items[i].ops);
        liken(&sums.is.outside);
    } else if (host->has & HAS_EVENTS) {
        struct step_reader reader = step_reader_open(host, process, within);

        while (!is_cancelled(progress) && step_reader_next(&reader))
            add_step(&sums, &reader, kind_of(reader.step, arena));
        sums.is.too_long = reader.too_long;
        step_reader_close(&reader);
    }
    return block_sums_finish(&sums);
}
