#include "model/span_index.h"

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct indexed_span *)left)->span.from_ps,
                   ((const struct indexed_span *)right)->span.from_ps);
}

void span_index_finish(struct span_index *index, struct arena *arena)
{
    vec_sort(&index->all, by_start);
    index->ends = max_tree_new(index->all.count);
    index->negated_ends = max_tree_new(index->all.count);
    for (size_t i = 0; i < index->all.count; i++) {
        max_tree_set(&index->ends, i, index->all.items[i].span.until_ps);
        max_tree_set(&index->negated_ends, i, -index->all.items[i].span.until_ps);
    }
    arena_adopt(arena, index->all.items);
    arena_adopt(arena, index->ends.nodes);
    arena_adopt(arena, index->negated_ends.nodes);
}

static size_t first_starting(const struct span_index *index, int64_t at_ps)
{
    size_t low = 0;

    for (size_t high = index->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (index->all.items[middle].span.from_ps < at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct indexed_span *if_started_by(const struct span_index *index, size_t i, int64_t at_ps)
{
    return i < index->all.count && index->all.items[i].span.from_ps <= at_ps ? &index->all.items[i] : NULL;
}

const struct indexed_span *span_index_inside(const struct span_index *index, struct range outer,
                                             const struct indexed_span *last)
{
    size_t from = last ? (size_t)(last + 1 - index->all.items) : first_starting(index, outer.from_ps);

    return if_started_by(index, max_tree_next(&index->negated_ends, from, -outer.until_ps), outer.until_ps);
}

const struct indexed_span *span_index_around(const struct span_index *index, struct range inner,
                                             const struct indexed_span *last)
{
    size_t from = last ? (size_t)(last + 1 - index->all.items) : 0;

    return if_started_by(index, max_tree_next(&index->ends, from, inner.until_ps), inner.from_ps);
}

static int by_id(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

struct span_ids span_index_touching(const struct span_index *index, const struct range *ranges, size_t count)
{
    struct span_ids ids = {0};
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        /* To touch a range is to start by its end, and to last until its start. */
        struct range reversed = {ranges[i].until_ps, ranges[i].from_ps};

        for (const struct indexed_span *found = NULL; (found = span_index_around(index, reversed, found));)
            vec_push(&ids.all, found->id);
    }
    vec_sort(&ids.all, by_id);
    for (size_t i = 0; i < ids.all.count; i++)
        if (!kept || ids.all.items[i] != ids.all.items[kept - 1])
            ids.all.items[kept++] = ids.all.items[i];
    ids.all.count = kept;
    return ids;
}
