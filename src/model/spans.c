#include "model/spans.h"

#include <stdlib.h>
#include <string.h>

#include "base/invariant.h"

static bool is_settled(const struct spans *spans)
{
    for (size_t i = 0; i < spans->count; i++)
        if (!range_length(spans->items[i]) || (i && spans->items[i].from_ps <= spans->items[i - 1].until_ps))
            return false;
    return true;
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct range *)left)->from_ps, ((const struct range *)right)->from_ps);
}

void spans_settle(struct spans *spans)
{
    size_t count = spans->count;

    if (!spans->unsettled)
        return;
    vec_sort(spans, by_start);
    spans->count = 0;
    spans->unsettled = false;
    for (size_t i = 0; i < count; i++)
        spans_add(spans, spans->items[i]);
}

/* In place, since fresh memory costs more than the merge. Ours move up first, so none is overwritten unread. */
void spans_unite(struct spans *spans, const struct spans *other)
{
    size_t end = spans->count + other->count;

    if (other->count) {
        vec_reserve(spans, other->count);
        memmove(spans->items + other->count, spans->items, spans->count * sizeof *spans->items);
        spans->count = 0;
        for (size_t i = other->count, j = 0; i < end || j < other->count;) {
            bool is_ours = j == other->count || (i < end && spans->items[i].from_ps <= other->items[j].from_ps);

            spans_add(spans, is_ours ? spans->items[i++] : other->items[j++]);
        }
    }
    spans_settle(spans);
    assert_thorough(is_settled(spans));
}

static void unite_top(struct span_pile *pile)
{
    struct spans top = pile->sets.items[--pile->sets.count];

    spans_unite(vec_last(&pile->sets), &top);
    free(top.items);
}

void span_pile_add(struct span_pile *pile, struct spans spans)
{
    vec_push(&pile->sets, spans);
    while (pile->sets.count > 1 && 2 * vec_last(&pile->sets)->count >= vec_last(&pile->sets)[-1].count)
        unite_top(pile);
}

struct spans span_pile_finish(struct span_pile *pile)
{
    while (pile->sets.count > 1)
        unite_top(pile);

    struct spans all = pile->sets.count ? *pile->sets.items : (struct spans){0};

    free(pile->sets.items);
    return all;
}

static size_t search_between(const struct spans *spans, size_t low, size_t high, int64_t at_ps)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (spans->items[middle].until_ps <= at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t spans_first_after(const struct spans *spans, int64_t at_ps)
{
    assert(!spans->unsettled);
    return search_between(spans, 0, spans->count, at_ps);
}

size_t spans_gallop(const struct spans *spans, size_t low, int64_t at_ps)
{
    size_t stride = 1;

    for (; stride < spans->count - low && spans->items[low + stride].until_ps <= at_ps; stride *= 2)
        low += stride;
    return search_between(spans, low, MIN(low + stride, spans->count), at_ps);
}

void spans_subtract(struct spans *spans, const struct spans *other)
{
    struct spans left = {0};
    size_t next = 0;

    if (!other->count || !spans->count)
        return;
    assert_thorough(is_settled(spans) && is_settled(other));
    vec_reserve(&left, spans->count);
    for (size_t i = 0; i < spans->count; i++) {
        struct range rest = spans->items[i];

        while (next < other->count && other->items[next].until_ps <= rest.from_ps)
            next++;
        for (size_t j = next; j < other->count && other->items[j].from_ps < rest.until_ps; j++) {
            spans_add(&left, (struct range){rest.from_ps, other->items[j].from_ps});
            rest.from_ps = other->items[j].until_ps;
        }
        spans_add(&left, rest);
    }
    free(spans->items);
    *spans = left;
}

/* One set may be far denser than the other. */
struct spans spans_common(const struct spans *a, const struct spans *b)
{
    struct spans common = {0};

    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        spans_add(&common, range_clip(a->items[i], b->items[j]));
        if (a->items[i].until_ps < b->items[j].until_ps)
            i = spans_next_after(a, i + 1, b->items[j].from_ps);
        else
            j = spans_next_after(b, j + 1, a->items[i].from_ps);
    }
    assert_thorough(is_settled(&common));
    return common;
}

int64_t spans_time_near(const struct spans *spans, struct range within, size_t *near)
{
    int64_t time_ps = 0;
    size_t first = *near;

    if (!first || spans->items[first - 1].until_ps > within.from_ps)
        first = spans_first_after(spans, within.from_ps);
    else
        first = spans_next_after(spans, first, within.from_ps);
    for (*near = first; first < spans->count && spans->items[first].from_ps < within.until_ps; first++)
        time_ps += range_length(range_clip(spans->items[first], within));
    return time_ps;
}

int64_t spans_time_in(const struct spans *spans, struct range within)
{
    return spans_time_near(spans, within, &(size_t){0});
}
