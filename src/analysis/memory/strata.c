#include "analysis/memory/strata.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text.h"
#include "names/memory/buffers.h"

enum { CHANGES_A_MARK = 256, MOST_SOURCES = 6 };

struct stratum_change {
    int64_t bytes;
    uint32_t position, stratum;
};

/* A buffer or a block, which is live in [first, end). */
struct piece {
    const char *source; /* or NULL */
    int64_t bytes, padding_bytes;
    uint32_t first, end;
    enum buffer_role role;
};

struct pieces {
    VEC(struct piece) all;
};

struct source_sum {
    const char *name;
    int64_t bytes;
};

static int by_size(const void *left, const void *right)
{
    const struct source_sum *a = left, *b = right;

    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

static void name_top_sources(struct strata *strata, const struct pieces *pieces, int64_t peak)
{
    VEC(struct source_sum) sums = {0};
    struct intern names = {0};

    for (size_t i = 0; i < pieces->all.count; i++) {
        const struct piece *piece = &pieces->all.items[i];

        if (!piece->source || piece->first > peak || piece->end <= peak)
            continue;

        uint32_t index = intern_add(&names, piece->source, strlen(piece->source));

        if (index == sums.count)
            vec_push(&sums, (struct source_sum){piece->source, 0});
        assert(index < sums.count);
        sums.items[index].bytes = add_capped(sums.items[index].bytes, piece->bytes);
    }
    vec_sort(&sums, by_size);
    for (size_t i = 0; i < MIN(sums.count, MOST_SOURCES); i++)
        strata->names[1 + i] = sums.items[i].name;
    free(sums.items);
    intern_free(&names);
}

static uint32_t stratum_of(struct strata *strata, const struct piece *piece)
{
    if (strata->is_by_role) {
        strata->names[piece->role] = buffer_role_names[piece->role];
        return piece->role;
    }
    for (uint32_t i = 1; piece->source && strata->names[i]; i++)
        if (equals(strata->names[i], piece->source))
            return i;
    return 0;
}

static int by_position(const void *left, const void *right)
{
    return COMPARE(((const struct stratum_change *)left)->position, ((const struct stratum_change *)right)->position);
}

static void apply(struct strata_levels *levels, const struct stratum_change *change)
{
    levels->bytes[change->stratum] = add_capped(levels->bytes[change->stratum], change->bytes);
}

static struct strata stack_up(struct pieces *pieces, bool by_source, int64_t peak, struct arena *arena)
{
    struct strata strata = {0};
    VEC(struct stratum_change) changes = {0};

    for (size_t i = 0; !by_source && i < pieces->all.count; i++)
        strata.is_by_role |= pieces->all.items[i].role != BUFFER_UNKNOWN;
    if (!strata.is_by_role)
        name_top_sources(&strata, pieces, peak);
    strata.names[0] = strata.is_by_role ? buffer_role_names[BUFFER_UNKNOWN] : strata.names[1] ? "other" : "in use";
    for (size_t i = 0; i < pieces->all.count; i++) {
        const struct piece *piece = &pieces->all.items[i];
        const struct stratum_change parts[] = {
            {piece->bytes - piece->padding_bytes, piece->first, stratum_of(&strata, piece)},
            {piece->padding_bytes, piece->first, STRATUM_PADDING}};

        for (size_t part = 0; part < COUNT(parts); part++) {
            if (parts[part].bytes && parts[part].stratum) {
                vec_push(&changes, parts[part]);
                vec_push(&changes, (struct stratum_change){-parts[part].bytes, piece->end, parts[part].stratum});
            }
        }
        if (piece->padding_bytes)
            strata.names[STRATUM_PADDING] = "padding";
    }
    free(pieces->all.items);
    vec_sort(&changes, by_position);

    struct strata_levels *marks = arena_new(arena, struct strata_levels, changes.count / CHANGES_A_MARK + 1), now = {0};

    for (size_t i = 0; i < changes.count; i++) {
        apply(&now, &changes.items[i]);
        if ((i + 1) % CHANGES_A_MARK == 0)
            marks[(i + 1) / CHANGES_A_MARK] = now;
    }
    strata.changes = arena_adopt(arena, changes.items);
    strata.change_count = changes.count;
    strata.marks = marks;
    return strata;
}

struct strata strata_of_heap(const struct heap *heap, bool by_source, struct arena *arena)
{
    struct pieces pieces = {0};

    for (size_t i = 0; i < heap->buffer_count; i++) {
        const struct buffer *it = &heap->buffers[i];
        const char *source = it->is_argument ? "arguments" : *it->op.source ? base_name(it->op.source) : NULL;

        vec_push(&pieces.all, (struct piece){source, it->bytes, MAX(it->padding_bytes, 0), (uint32_t)it->first,
                                             (uint32_t)it->last + 1, it->role});
    }
    return stack_up(&pieces, by_source, MAX(heap->peak_position, 0), arena);
}

/* An operator's name holds its shapes and its layer, which would make each block a source of its own. */
static const char *source_of(const struct snapshot *block, struct arena *arena)
{
    if (block->stack)
        return stack_owner(block->stack, arena);
    return block->owner ? arena_text(arena, block->owner, strcspn(block->owner, " ")) : NULL;
}

struct strata strata_of_allocator(const struct allocator *allocator, bool by_source, struct arena *arena)
{
    struct block_walk walk = block_walk_start(allocator);
    struct pieces pieces = {0};
    struct idmap alike = {0}; /* to the first piece with that stack or owner */

    for (struct block_life life; block_walk_next(&walk, &life);) {
        const struct snapshot *block = life.block;
        uintptr_t origin = (uintptr_t)(block->stack ? block->stack : block->owner);
        uint32_t first = idmap_get(&alike, origin);

        if (block->frees)
            continue;
        if (first == NONE)
            idmap_put(&alike, origin, (uint32_t)pieces.all.count);

        const char *source = first < pieces.all.count ? pieces.all.items[first].source : source_of(block, arena);

        vec_push(&pieces.all,
                 (struct piece){source, block->bytes, 0, (uint32_t)life.first, (uint32_t)life.end, block->role});
    }
    idmap_free(&alike);
    return stack_up(&pieces, by_source, allocator->peak_position, arena);
}

struct strata_levels strata_at(const struct strata *strata, int64_t position, int64_t whole_bytes)
{
    size_t end = 0;

    for (size_t high = strata->change_count; end < high;) {
        size_t middle = end + (high - end) / 2;

        if (strata->changes[middle].position <= position)
            end = middle + 1;
        else
            high = middle;
    }

    struct strata_levels levels = strata->marks[end / CHANGES_A_MARK];

    for (size_t i = end - end % CHANGES_A_MARK; i < end; i++)
        apply(&levels, &strata->changes[i]);
    levels.bytes[0] = MAX(whole_bytes, 0);
    for (size_t i = 1; i < MOST_STRATA; i++) {
        levels.bytes[i] = CLAMP(levels.bytes[i], 0, levels.bytes[0]);
        levels.bytes[0] -= levels.bytes[i];
    }
    return levels;
}
