#include "analysis/layers/chains.h"

#include <stdlib.h>

#include "base/idmap.h"

enum { CLASS_BINS = 16, BINS = 128 };
_Static_assert((int)CLASS_COUNT <= CLASS_BINS, "each class has a bin");

struct search {
    const struct sequence *sequence;
    /* Before each op, how many there are of each class and each work, so that any two stretches compare in constant
     * time. Works may share a bin, and counts wrap: a chain is a guess, which its user has to check. */
    uint16_t (*before)[BINS];
    struct chains chains;
    struct arena *arena;
};

static void count_ops(struct search *in)
{
    struct idmap numbers = {0};

    in->before = xcalloc(in->sequence->count + 1, sizeof *in->before);
    for (size_t i = 0; i < in->sequence->count; i++) {
        struct likeness is = in->sequence->items[i].does->is;

        if (idmap_get(&numbers, is.work) == NONE)
            idmap_put(&numbers, is.work, (uint32_t)numbers.count);
        memcpy(in->before[i + 1], in->before[i], sizeof *in->before);
        in->before[i + 1][is.op_class]++;
        in->before[i + 1][CLASS_BINS + idmap_get(&numbers, is.work) % (BINS - CLASS_BINS)]++;
    }
    idmap_free(&numbers);
}

/* Of the stretches from a to b and from b to c. Another kernel of the same class counts half as much as one of another
 * class. Half a layer is none, so both have attention or neither. */
static bool are_alike(const struct search *in, size_t a, size_t b, size_t c)
{
    const uint16_t *first = in->before[a], *middle = in->before[b], *last = in->before[c];
    int allowed = 2 * (int)(c - a) / 5, distance = 0;

    if (2 * abs((int)(a + c) - 2 * (int)b) > allowed ||
        (first[CLASS_ATTENTION] == middle[CLASS_ATTENTION]) != (middle[CLASS_ATTENTION] == last[CLASS_ATTENTION]))
        return false;
    for (size_t bin = 0; bin < BINS; bin++)
        distance += abs((int16_t)(first[bin] + last[bin] - 2 * middle[bin]));
    return distance <= allowed;
}

/* From each op to the next at which the same `width` ops follow. */
static uint32_t *link_by_work(const struct search *in, size_t width)
{
    uint32_t *next = arena_new(in->arena, uint32_t, in->sequence->count);
    struct idmap nearest = {0};

    for (size_t i = in->sequence->count; i--;) {
        uint64_t key = 0;

        for (size_t j = i; j < MIN(i + width, in->sequence->count); j++)
            key = hash_mix(key, in->sequence->items[j].does->is.work);
        next[i] = idmap_get(&nearest, key);
        idmap_put(&nearest, key, (uint32_t)i);
    }
    idmap_free(&nearest);
    return next;
}

/* From the first op of each numbered scope to that of the next. */
static uint32_t *link_by_scope(const struct search *in)
{
    uint32_t *next = arena_new(in->arena, uint32_t, in->sequence->count), start = NONE;
    const struct item *items = in->sequence->items;

    for (uint32_t i = 0; i < in->sequence->count; i++) {
        next[i] = NONE;
        if (!items[i].does->layer || (start != NONE && items[i].does->layer == items[start].does->layer))
            continue;
        if (start != NONE)
            next[start] = i;
        start = i;
    }
    return next;
}

static void gather(struct search *in, const uint32_t *next, bool follows_scopes)
{
    size_t count = in->sequence->count;
    bool *is_chained = xcalloc(count, sizeof *is_chained);

    for (uint32_t first = 0; first < count; first++) {
        if (is_chained[first] || next[first] == NONE)
            continue;

        uint32_t last = first, links = 1;

        for (; next[next[last]] != NONE && are_alike(in, last, next[last], next[next[last]]); links++)
            is_chained[last = next[last]] = true;

        struct chain chain = {first, next[last], links, next, follows_scopes};

        /* Two repeats make one link, and what follows it. */
        if (chain_period(&chain) > 1 &&
            (links > 1 || are_alike(in, first, chain.end, MIN(2 * chain.end - first, count))))
            vec_push(&in->chains, chain);
    }
    free(is_chained);
}

static int by_period(const void *left, const void *right)
{
    return COMPARE(chain_period(left), chain_period(right));
}

/* Each op is marked once: `skip` leads past those that are, and is shortened as it is followed. */
static void mark_grain(struct search *in)
{
    size_t count = in->sequence->count;
    uint32_t *grain = arena_new(in->arena, uint32_t, count), *skip = xcalloc(count + 1, sizeof *skip);

    memset(grain, 0xff, count * sizeof *grain);
    vec_sort(&in->chains, by_period);
    for (size_t i = 0; i < in->chains.count; i++) {
        const struct chain *chain = &in->chains.items[i];

        for (uint32_t at = chain->first, after; chain->links > 1 && at < chain->end; at = after) {
            after = MAX(skip[at], at + 1);
            grain[at] = MIN(grain[at], chain_period(chain));
            skip[at] = MAX(after, chain->end);
        }
    }
    free(skip);
    in->chains.grain = grain;
}

/* A chain lacks one repeat of its block, so the shortest block that repeats has the longest chain. */
static int by_promise(const void *left, const void *right)
{
    const struct chain *a = left, *b = right;

    if (a->follows_scopes != b->follows_scopes)
        return COMPARE(b->follows_scopes, a->follows_scopes);
    if (a->end - a->first != b->end - b->first)
        return COMPARE(b->end - b->first, a->end - a->first);
    return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(b->links, a->links);
}

struct chains chains_find(const struct sequence *sequence, struct arena *arena)
{
    struct search in = {.sequence = sequence, .arena = arena};

    count_ops(&in);
    gather(&in, link_by_scope(&in), true);
    /* A layer may have no op that comes only once in it. */
    for (size_t width = 1; width <= 4; width *= 2)
        gather(&in, link_by_work(&in, width), false);
    free(in.before);
    mark_grain(&in);
    vec_sort(&in.chains, by_promise);
    arena_adopt(arena, in.chains.items);
    return in.chains;
}
