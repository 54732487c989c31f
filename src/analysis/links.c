#include "analysis/links.h"

#include "model/walk.h"

enum { TOO_MANY_ENDS = 64, MOST_FOLLOWED = 1000 };

struct end_list {
    VEC(struct link_end) ends;
};

static int compare_tags(const struct tag *a, const struct tag *b)
{
    if (a->value != b->value)
        return COMPARE(a->value, b->value);
    return a->type != b->type ? COMPARE(a->type, b->type) : COMPARE(a->kind, b->kind);
}

static int by_time(const void *left, const void *right)
{
    const struct link_end *a = left, *b = right;

    if (a->start_ps != b->start_ps)
        return COMPARE(a->start_ps, b->start_ps);
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    return a->ref.lane != b->ref.lane ? COMPARE(a->ref.lane, b->ref.lane) : COMPARE(a->ref.index, b->ref.index);
}

static int by_tag_then_time(const void *left, const void *right)
{
    int order = compare_tags(&((const struct link_end *)left)->tag, &((const struct link_end *)right)->tag);

    return order ? order : by_time(left, right);
}

static const void *collect_links(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct link_ends *links = arena_new(arena, struct link_ends, 1);
    struct end_list list = {0};

    for (uint32_t i = 0; i < host->tracks.count; i++) {
        const struct track *track = &host->tracks.items[i];

        for (uint32_t lane = 0; track->tags && lane < track->shown_lanes; lane++)
            for (struct event_ref ref = {lane, 0}; ref.index < track->lanes[lane].count; ref.index++)
                for (const struct tag *tag = track_tags(track, ref); tag; tag = tag_next(tag))
                    if (tag->kind == TAG_PRODUCER || tag->kind == TAG_CONSUMER)
                        vec_push(&list.ends, (struct link_end){*tag, i, ref, track_event(track, ref)->start_ps});
    }
    vec_sort(&list.ends, by_tag_then_time);
    *links = (struct link_ends){arena_adopt(arena, list.ends.items), list.ends.count};
    return links;
}

const struct link_ends *host_links(const struct host *host)
{
    return memo_get(host->results, collect_links, host, 0);
}

const struct link_ends *host_links_peek(const struct host *host)
{
    return memo_peek(host->results, collect_links, 0);
}

/* Looks from `low` on in growing strides, since a link has few ends and they lie together. */
static size_t first_end(const struct link_ends *links, size_t low, size_t stride, struct tag tag, unsigned kind)
{
    tag.kind = (uint8_t)kind;
    for (; low + stride < links->count && compare_tags(&links->items[low + stride].tag, &tag) < 0; stride *= 2)
        low += stride;
    for (size_t high = MIN(low + stride, links->count); low < high;) {
        size_t middle = low + (high - low) / 2;

        if (compare_tags(&links->items[middle].tag, &tag) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct link_ends links_across(const struct link_ends *links, const struct tag *tag)
{
    if (!links->count || (tag->kind != TAG_PRODUCER && tag->kind != TAG_CONSUMER))
        return (struct link_ends){0};
    size_t first = first_end(links, 0, links->count, *tag, TAG_PRODUCER);
    size_t middle = first_end(links, first, 1, *tag, TAG_CONSUMER);
    struct link_ends producers = {links->items + first, middle - first};
    struct link_ends consumers = {links->items + middle, first_end(links, middle, 1, *tag, TAG_CONSUMER + 1) - middle};
    if (producers.count >= TOO_MANY_ENDS && consumers.count >= TOO_MANY_ENDS)
        return (struct link_ends){0};
    return tag->kind == TAG_PRODUCER ? consumers : producers;
}

int64_t op_overrun_ps(const struct host *host, const struct track *track, struct event_ref ref)
{
    const struct tag *tag = track->role == TRACK_THREAD ? track_find_tag(track, ref, TAG_PRODUCER) : NULL;
    struct link_ends ends = tag ? links_across(host_links(host), tag) : (struct link_ends){0};

    if (ends.count != 1 ||
        !(track_label(&host->tracks.items[ends.items->track], ends.items->ref)->flags & LABEL_OP_END))
        return 0;
    return MAX(ends.items->start_ps - track_span(track, ref).until_ps, 0);
}

static void add_across(struct end_list *list, const struct host *host, const struct track *track, struct event_ref ref,
                       enum tag_kind kind)
{
    for (const struct tag *tag = track_tags(track, ref); tag; tag = tag_next(tag)) {
        struct link_ends across = tag->kind == kind ? links_across(host_links(host), tag) : (struct link_ends){0};

        for (size_t i = 0; i < across.count && list->ends.count < MOST_FOLLOWED; i++) {
            const struct link_end *end = &across.items[i];

            if (&host->tracks.items[end->track] != track || end->ref.lane != ref.lane || end->ref.index != ref.index)
                vec_push(&list->ends, *end);
        }
    }
}

static void add_from_inside(struct end_list *list, const struct host *host, const struct track *track,
                            struct event_ref ref)
{
    struct walk walk = {0};
    struct walk_step step;

    for (uint32_t lane = ref.lane + 1; track->tags && lane < track->shown_lanes; lane++)
        walk_add_lane(&walk, track, lane, track_span(track, ref));
    while (list->ends.count < MOST_FOLLOWED && walk_next(&walk, &step))
        if (range_encloses(track_span(track, ref), step.span))
            add_across(list, host, track, step.ref, TAG_PRODUCER);
    walk_stop(&walk);
}

struct link_ends links_follow(const struct host *host, const struct track *track, struct event_ref ref, bool forward,
                              struct arena *arena)
{
    struct end_list list = {0};
    size_t distinct = 0;

    add_across(&list, host, track, ref, forward ? TAG_PRODUCER : TAG_CONSUMER);
    if (forward && !list.ends.count)
        add_from_inside(&list, host, track, ref);
    while (!forward && !list.ends.count && (ref = track_parent(track, ref)).lane != NONE)
        add_across(&list, host, track, ref, TAG_CONSUMER);
    vec_sort(&list.ends, by_time);
    for (size_t i = 0; i < list.ends.count; i++)
        if (!distinct || by_time(&list.ends.items[distinct - 1], &list.ends.items[i]) != 0)
            list.ends.items[distinct++] = list.ends.items[i];
    return (struct link_ends){arena_adopt(arena, list.ends.items), distinct};
}
