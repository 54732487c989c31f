#include "analysis/layers/stack.h"

#include <assert.h>
#include <stdlib.h>

#include "analysis/layers/align.h"
#include "base/idmap.h"

/* A pattern is laid end to end along the ops. A place is a lap of it times its length, plus a position. */
struct pair {
    uint32_t op;
    int64_t place;
};

struct fitting {
    struct room room;
    uint32_t typical, length; /* the link that is the pattern */
    VEC(struct pair) pairs;   /* in the end in the order of the ops, with places from `length` up */
    int64_t *worth_before;    /* by place */
    size_t place_count;
    uint32_t *places; /* for an alignment */
};

/* The link that most are equal to, if there is one: the vote of Boyer and Moore. */
static uint32_t typical_link(const struct chain *chain, const struct likeness *is)
{
    uint32_t typical = chain->first, lead = 0;
    uint64_t leader = 0;

    for (uint32_t start = chain->first; start < chain->end; start = chain->next[start]) {
        uint64_t hash = 0;

        for (uint32_t i = start; i < chain->next[start]; i++)
            hash = hash_mix(hash, is[i].work);
        /* The first is the least likely to be typical. */
        if (!lead) {
            typical = start;
            leader = hash;
        }
        lead = start == chain->first ? 0 : hash == leader ? lead + 1 : lead - 1;
    }
    return typical;
}

static struct strip pattern_of(const struct fitting *in, ptrdiff_t stride)
{
    return (struct strip){&in->room.is[in->typical + (stride < 0 ? in->length - 1 : 0)], in->length, stride};
}

static size_t longest_lap(const struct fitting *in)
{
    return in->length + in->length / 2 + 8;
}

/* Goes on from an op and a place, either way, lap by lap while they fit. The last may be only part of one. */
static void extend(struct fitting *in, int64_t op, int64_t place, ptrdiff_t stride)
{
    for (bool fits = true; fits; place += stride * in->length) {
        size_t left = (size_t)(stride > 0 ? in->room.end - op : op + 1 - in->room.first);

        if (!left)
            return;

        struct strip ops = {&in->room.is[op], MIN(left, longest_lap(in)), stride};

        fits = worth_to_spare(align_start(ops, pattern_of(in, stride), in->places), in->length) > 0;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)ops.count; i++)
            if (in->places[i] != NONE)
                vec_push(&in->pairs, (struct pair){(uint32_t)(op + stride * i), place + stride * in->places[i]});
        op = fits ? vec_last(&in->pairs)->op + stride : op;
    }
}

static int by_op(const void *left, const void *right)
{
    return COMPARE(((const struct pair *)left)->op, ((const struct pair *)right)->op);
}

static void pair_ops(struct fitting *in, const struct chain *chain)
{
    int64_t place = 0, lowest = 0;

    in->places = xcalloc(MAX(chain->end - chain->first, longest_lap(in)), sizeof *in->places);
    for (uint32_t start = chain->first; start < chain->end; start = chain->next[start], place += in->length) {
        struct strip link = {&in->room.is[start], chain->next[start] - start, 1};

        align_whole(link, pattern_of(in, 1), in->places);
        for (uint32_t i = 0; i < link.count; i++)
            if (in->places[i] != NONE)
                vec_push(&in->pairs, (struct pair){start + i, place + in->places[i]});
    }
    extend(in, chain->end, place, 1);
    extend(in, (int64_t)chain->first - 1, -1, -1);
    free(in->places);
    vec_sort(&in->pairs, by_op);
    for (size_t i = 0; i < in->pairs.count; i++)
        while (in->pairs.items[i].place < lowest + in->length)
            lowest -= in->length;
    for (size_t i = 0; i < in->pairs.count; i++) {
        in->pairs.items[i].place -= lowest;
        in->place_count = MAX(in->place_count, (size_t)in->pairs.items[i].place + 1 + in->length);
    }
}

static void weigh_places(struct fitting *in)
{
    in->worth_before = xcalloc(in->place_count + 1, sizeof *in->worth_before);
    for (const struct pair *pair = in->pairs.items; pair && pair < in->pairs.items + in->pairs.count; pair++)
        in->worth_before[pair->place + 1] =
            likeness_worth(in->room.is[pair->op], in->room.is[in->typical + pair->place % in->length]);
    for (size_t i = 0; i < in->place_count; i++)
        in->worth_before[i + 1] += in->worth_before[i];
}

/* The layers that there are if each starts at one position of the pattern. */
struct cut {
    size_t first_place;
    uint32_t layers;
    int64_t score, scope_starts;
};

static struct cut cut_at(const struct fitting *in, size_t position)
{
    struct cut cut = {0};

    for (size_t place = position; place + in->length <= in->place_count; place += in->length) {
        int64_t spare = worth_to_spare(in->worth_before[place + in->length] - in->worth_before[place], in->length);

        if (spare <= 0)
            continue;
        cut.first_place = cut.layers ? cut.first_place : place;
        cut.layers = (uint32_t)((place - cut.first_place) / in->length + 1);
        cut.score += spare;
    }
    return cut;
}

/* Layers start where the model's scopes do. Failing that, where the most ops fall into whole layers; and since the
 * first norm is often another kernel than the rest, a norm is preferred by nearly the worth of an op. */
static struct cut best_cut(const struct fitting *in)
{
    int64_t *scope_starts = xcalloc(in->length, sizeof *scope_starts);
    const char *scope = NULL;
    struct cut best = {0};

    for (const struct pair *pair = in->pairs.items; pair && pair < in->pairs.items + in->pairs.count; pair++) {
        const char *own = in->room.sequence->items[pair->op].does->layer;

        scope_starts[pair->place % in->length] += own && own != scope;
        scope = own ? own : scope;
    }
    for (size_t position = 0; position < in->length; position++) {
        struct cut cut = cut_at(in, position);

        cut.scope_starts = 2 * scope_starts[position] > cut.layers ? cut.layers : 0;
        cut.score += in->room.is[in->typical + position].op_class == CLASS_NORM ? worth_to_spare(SAME_WORK - 1, 0) : 0;
        if (cut.layers > 1 && (cut.scope_starts != best.scope_starts ? cut.scope_starts > best.scope_starts
                               : cut.score != best.score             ? cut.score > best.score
                                                                     : cut.first_place < best.first_place))
            best = cut;
    }
    free(scope_starts);
    return best;
}

static struct stack stack_of(const struct fitting *in, struct cut cut, struct arena *arena)
{
    struct stack stack = {cut.layers, in->length, arena_new(arena, uint32_t, cut.layers + 1),
                          arena_new(arena, uint32_t, in->length), NULL};
    VEC(uint32_t) positions = {0};
    size_t started = 0;

    assert(in->length);
    for (size_t i = 0; i < in->length; i++)
        stack.typical[i] = in->typical + (uint32_t)((cut.first_place + i) % in->length);
    for (const struct pair *pair = in->pairs.items; pair && pair < in->pairs.items + in->pairs.count; pair++) {
        size_t place = (size_t)pair->place - cut.first_place, layer = place / in->length;

        if ((size_t)pair->place < cut.first_place || layer >= cut.layers)
            continue;
        /* An op that came early does not start its layer. */
        while (started <= layer && (!started || pair + 1 == in->pairs.items + in->pairs.count ||
                                    (size_t)pair[1].place >= cut.first_place + layer * in->length))
            stack.starts[started++] = pair->op;
        while (stack.starts[0] + positions.count < pair->op)
            vec_push(&positions, NONE);
        vec_push(&positions, (uint32_t)(place % in->length));
    }
    while (started <= cut.layers)
        stack.starts[started++] = stack.starts[0] + (uint32_t)positions.count;
    stack.positions = arena_adopt(arena, positions.items);
    return stack;
}

bool stack_fit(struct stack *stack, const struct chain *chain, struct room room, struct arena *arena)
{
    struct fitting in = {.room = room, .typical = typical_link(chain, room.is)};

    in.length = chain->next[in.typical] - in.typical;
    pair_ops(&in, chain);
    weigh_places(&in);

    struct cut cut = best_cut(&in);
    int64_t worth =
        in.worth_before[cut.first_place + (size_t)cut.layers * in.length] - in.worth_before[cut.first_place];
    /* On the whole, three quarters must agree. */
    bool fits = cut.layers && 4 * worth >= 3 * (int64_t)cut.layers * SAME_WORK * in.length;

    if (fits)
        *stack = stack_of(&in, cut, arena);
    free(in.pairs.items);
    free(in.worth_before);
    return fits;
}
