#include "analysis/layers/stacks.h"

#include "analysis/layers/align.h"
#include "base/idmap.h"

enum {
    MOST_TRIES = 16,     /* in passes over the sequence, for chains that come to nothing */
    MOST_STACKS = 4096,  /* two for each microbatch */
    SMALLEST_STACK = 50, /* one part in so many of the largest */
    SMALLEST_MODEL = 5,  /* one part in so many of the step, for all stacks together */
    SHORTEST_TOWER = 4,
};

/* A collective's time is mostly another device's, and says nothing of how much of the model a stack is. */
static int64_t own_time(const struct item *item)
{
    return item->does->is.op_class == CLASS_COLLECTIVE ? 0 : item->time_ps;
}

static int64_t stack_time(const struct stack *stack, const struct sequence *sequence)
{
    int64_t time_ps = 0;

    for (uint32_t i = stack->starts[0]; i < stack->starts[stack->layers]; i++)
        if (stack->positions[i - stack->starts[0]] != NONE)
            time_ps = add_capped(time_ps, own_time(&sequence->items[i]));
    return time_ps;
}

/* Copies, or an optimizer's loop over the parameters, are no layers. A kernel that we do not know may be. */
static bool may_have_weights(const struct sequence *sequence, size_t index)
{
    enum op_class op_class = sequence->items[index].does->is.op_class;

    return op_class == CLASS_MATMUL || op_class == CLASS_ATTENTION || op_class == CLASS_CONVOLUTION ||
           (op_class == CLASS_OTHER && sequence->of_kernels);
}

/* What goes both forward and backward is an iteration. */
static bool has_both_passes(const struct chain *chain, const struct sequence *sequence)
{
    size_t count[2] = {0};

    for (uint32_t i = chain->first; i < chain->end; i++)
        count[sequence->items[i].does->is_backward] +=
            may_have_weights(sequence, i) && *sequence->items[i].does->op->provenance;
    return 4 * MIN(count[false], count[true]) > MAX(count[false], count[true]);
}

/* A microbatch repeats too, but most of it and all its attention lie in finer repeats. A round of a hybrid model has
 * attention of its own, and so has a layer that loops over its experts. */
static bool holds_layers(const struct chain *chain, const struct chains *chains, const struct sequence *sequence)
{
    double time[2] = {0}, attention[2] = {0};

    for (uint32_t i = chain->first; i < chain->end; i++) {
        bool is_finer = chains->grain[i] <= chain_period(chain) / 3;

        time[is_finer] += (double)sequence->items[i].time_ps;
        attention[is_finer] += sequence->items[i].does->is.op_class == CLASS_ATTENTION;
    }
    return !chain->follows_scopes && time[true] > 2 * time[false] && attention[true] >= 7 * attention[false];
}

/* Threads that do the same work side by side, as XLA's devices on a CPU do, only seem to take turns. So do streams that
 * serve requests; but a graph spreads its layers over streams too, so there we trust the classes that we know. */
static bool runs_side_by_side(const struct stack *stack, const struct sequence *sequence)
{
    const struct item *last = NULL;
    uint32_t position = 0, changes = 0;

    for (uint32_t i = 0; i < stack->length; i++) {
        if (!may_have_weights(sequence, stack->typical[i]))
            continue;
        if (!sequence->of_threads && sequence->items[stack->typical[i]].does->is.op_class != CLASS_OTHER)
            return false;
        position = i;
    }
    for (uint32_t i = stack->starts[0]; i < stack->starts[stack->layers]; i++) {
        const struct item *item = &sequence->items[i];

        if (stack->positions[i - stack->starts[0]] == position) {
            changes += last && last->does == item->does && last->track != item->track;
            last = item;
        }
    }
    return sequence->of_threads ? changes > 0 : 2 * changes >= stack->layers;
}

/* Little has to agree for two repeats, so those need a further sign. */
static bool is_of_layers(const struct stack *stack, const struct chain *chain, const struct likeness *is)
{
    bool has_attention = false, is_mixed = false;

    for (size_t i = 0; i < stack->length; i++) {
        has_attention |= is[stack->typical[i]].op_class == CLASS_ATTENTION;
        is_mixed |= is[stack->typical[i]].work != is[stack->typical[0]].work;
    }
    return is_mixed && (stack->layers > 2 || has_attention || chain->follows_scopes);
}

/* Returns how many stacks lie before the chain, and narrows the room to the gap after them. */
static size_t find_gap(const struct stacks *stacks, const struct chain *chain, struct room *room)
{
    size_t low = 0, high = stacks->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct stack *stack = &stacks->items[middle];

        if (stack->starts[0] <= chain->first) {
            room->first = stack->starts[stack->layers];
            low = middle + 1;
        } else {
            room->end = stack->starts[0];
            high = middle;
        }
    }
    return low;
}

static void drop_small(struct stacks *stacks, const struct sequence *sequence)
{
    int64_t largest_ps = 0, kept_ps = 0, whole_ps = 0;
    size_t kept = 0;

    for (size_t i = 0; i < sequence->count; i++)
        whole_ps = add_capped(whole_ps, own_time(&sequence->items[i]));
    for (size_t i = 0; i < stacks->count; i++)
        largest_ps = MAX(largest_ps, stack_time(&stacks->items[i], sequence));
    for (size_t i = 0; i < stacks->count; i++) {
        int64_t time_ps = stack_time(&stacks->items[i], sequence);

        if (time_ps > largest_ps / SMALLEST_STACK) {
            stacks->items[kept++] = stacks->items[i];
            kept_ps = add_capped(kept_ps, time_ps);
        }
    }
    stacks->count = kept_ps >= whole_ps / SMALLEST_MODEL ? kept : 0;
}

static bool ends_a_pass(const struct stack *stack, uint32_t layer, const struct sequence *sequence)
{
    for (uint32_t i = stack->starts[layer]; i < stack->starts[layer + 1]; i++)
        if (stack->positions[i - stack->starts[0]] == NONE && sequence->items[i].does->is.op_class == CLASS_EMBEDDING)
            return true;
    return layer + 1 == stack->layers;
}

struct layer_look {
    uint64_t works;
    int64_t time_ps;
};

static struct layer_look look_of(const struct stack *stack, uint32_t layer, const struct sequence *sequence)
{
    struct layer_look look = {0};

    for (uint32_t i = stack->starts[layer]; i < stack->starts[layer + 1]; i++) {
        if (stack->positions[i - stack->starts[0]] != NONE) {
            look.works = hash_mix(look.works, sequence->items[i].does->is.work);
            look.time_ps = add_capped(look.time_ps, own_time(&sequence->items[i]));
        }
    }
    return look;
}

/* The layers after it run other kernels than those up to it, at another size. Kinds that take turns do not. */
static bool ends_a_tower(const struct stack *stack, uint32_t layer, const struct sequence *sequence)
{
    if (layer + 1 < SHORTEST_TOWER || layer + SHORTEST_TOWER >= stack->layers)
        return false;
    for (uint32_t before = layer + 1 - SHORTEST_TOWER; before <= layer; before++) {
        struct layer_look earlier = look_of(stack, before, sequence);

        for (uint32_t after = layer + 1; after <= layer + SHORTEST_TOWER; after++) {
            struct layer_look later = look_of(stack, after, sequence);

            if (later.works == earlier.works || are_of_one_size((double)earlier.time_ps, (double)later.time_ps))
                return false;
        }
    }
    return true;
}

/* A tower's typical ops are its own, where its middle layer has them. */
static struct stack part_of(const struct stack *stack, uint32_t first, uint32_t end, bool is_tower, struct arena *arena)
{
    struct stack part = {end - first, stack->length, &stack->starts[first], stack->typical,
                         &stack->positions[stack->starts[first] - stack->starts[0]]};

    if (!is_tower)
        return part;
    part.typical = memcpy(arena_new(arena, uint32_t, part.length), stack->typical, part.length * sizeof *part.typical);
    for (uint32_t i = part.starts[part.layers / 2]; i < part.starts[part.layers / 2 + 1]; i++)
        if (part.positions[i - part.starts[0]] != NONE)
            part.typical[part.positions[i - part.starts[0]]] = i;
    return part;
}

/* A head and an embedding are so few ops that the layers on both sides of them make one stack. So do a vision tower
 * and the text model after it. */
static struct stacks split_stacks(const struct stacks *stacks, const struct sequence *sequence, struct arena *arena)
{
    struct stacks parts = {0};

    for (size_t i = 0; i < stacks->count; i++) {
        const struct stack *stack = &stacks->items[i];
        bool has_towers = false;

        for (uint32_t first = 0, layer = 0; layer < stack->layers; layer++) {
            bool is_tower = ends_a_tower(stack, layer, sequence);

            has_towers |= is_tower;
            if (!is_tower && !ends_a_pass(stack, layer, sequence))
                continue;
            vec_push(&parts, part_of(stack, first, layer + 1, has_towers, arena));
            first = layer + 1;
        }
    }
    return parts;
}

struct stacks stacks_find(const struct sequence *sequence, struct arena *arena)
{
    struct chains chains = chains_find(sequence, arena);
    struct likeness *is = arena_new(arena, struct likeness, sequence->count);
    uint32_t *weighty_before = arena_new(arena, uint32_t, sequence->count + 1);
    struct stacks stacks = {0};
    size_t effort = 0, most_effort = MOST_TRIES * MAX(sequence->count, 1024);
    uint32_t too_long = NONE;

    for (size_t i = 0; i < sequence->count; i++) {
        is[i] = sequence->items[i].does->is;
        weighty_before[i + 1] = weighty_before[i] + may_have_weights(sequence, i);
    }
    for (size_t i = 0; i < chains.count && effort < most_effort && stacks.count < MOST_STACKS; i++) {
        const struct chain *chain = &chains.items[i];
        struct room room = {sequence, is, 0, (uint32_t)sequence->count};
        size_t gap = find_gap(&stacks, chain, &room);
        struct stack stack;

        if (chain->first < room.first || chain->end > room.end || chain_period(chain) >= too_long ||
            weighty_before[chain->end] == weighty_before[chain->first])
            continue;
        effort += chain->end - chain->first;
        if (holds_layers(chain, &chains, sequence) || has_both_passes(chain, sequence)) {
            too_long = chain->links > 1 ? chain_period(chain) - chain_period(chain) / 4 : too_long;
        } else if (stack_fit(&stack, chain, room, arena)) {
            effort += stack.starts[stack.layers] - stack.starts[0];
            if (!is_of_layers(&stack, chain, is) || runs_side_by_side(&stack, sequence))
                continue;
            vec_reserve(&stacks, 1);
            memmove(&stacks.items[gap + 1], &stacks.items[gap], (stacks.count++ - gap) * sizeof stack);
            stacks.items[gap] = stack;
        }
    }
    arena_adopt(arena, stacks.items);
    drop_small(&stacks, sequence);
    stacks = split_stacks(&stacks, sequence, arena);
    arena_adopt(arena, stacks.items);
    return stacks;
}

bool stack_is_backward(const struct stack *stack, const struct sequence *sequence)
{
    size_t backward = 0;

    for (size_t i = 0; i < stack->length; i++)
        backward += sequence->items[stack->typical[i]].does->is_backward;
    return 4 * backward > stack->length;
}

const char *stack_layer_name(const struct stack *stack, uint32_t layer, const struct sequence *sequence)
{
    const struct item *longest = NULL;

    for (uint32_t i = stack->starts[layer]; i < stack->starts[layer + 1]; i++)
        if (sequence->items[i].does->layer && (!longest || sequence->items[i].time_ps > longest->time_ps))
            longest = &sequence->items[i];
    return longest ? longest->does->layer : "";
}
