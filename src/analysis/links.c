#include "analysis/links.h"

#include <stdlib.h>

#include "model/walk.h"

enum { FEW_ENDS = 16, TOO_MANY_ENDS = 64, MOST_FOLLOWED = 1000 };

/* The ends stand in buckets by their link, and sorted within each. */
struct links {
    struct link_end *ends;
    size_t *bucket_starts;
    size_t mask;
};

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

/* Ids often count up, and neighbours then share a bucket or a cache line. */
static size_t bucket_of(const struct links *links, const struct tag *tag)
{
    return (hash_mix(tag->type, tag->value >> 8) + (tag->value & 255) / 2) & links->mask;
}

/* Counts the ends of each bucket, or once there is room for them, fills each from its end. */
static void visit_ends(const struct host *host, struct links *links)
{
    for (uint32_t i = 0; i < host->tracks.count; i++) {
        const struct track *track = &host->tracks.items[i];

        for (uint32_t lane = 0; track->link_count && lane < track->shown_lanes; lane++) {
            for (struct event_ref ref = {lane, 0}; track_next_tagged(track, &ref); ref.index++) {
                for (const struct tag *tag = track_tags(track, ref); tag; tag = tag_next(tag)) {
                    if (is_link(tag) && links->ends)
                        links->ends[--links->bucket_starts[bucket_of(links, tag)]] =
                            (struct link_end){*tag, i, ref, track_start(track, ref)};
                    else if (is_link(tag))
                        links->bucket_starts[bucket_of(links, tag)]++;
                }
            }
        }
    }
}

static void sort_bucket(struct link_end *ends, size_t count)
{
    if (count > FEW_ENDS)
        sort(ends, count, sizeof *ends, by_tag_then_time);
    for (size_t i = 1; count <= FEW_ENDS && i < count; i++) {
        struct link_end end = ends[i];
        size_t at = i;

        for (; at && by_tag_then_time(&end, &ends[at - 1]) < 0; at--)
            ends[at] = ends[at - 1];
        ends[at] = end;
    }
}

static const void *collect_links(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct links *links = arena_new(arena, struct links, 1);
    size_t count = 0;

    for (size_t i = 0; i < host->tracks.count; i++)
        count += host->tracks.items[i].link_count;
    while (8 * links->mask < count)
        links->mask = 2 * links->mask + 1;
    links->bucket_starts = arena_new(arena, size_t, links->mask + 2);
    visit_ends(host, links);
    for (size_t bucket = 0; bucket <= links->mask; bucket++)
        links->bucket_starts[bucket + 1] += links->bucket_starts[bucket];
    links->ends = arena_adopt(arena, xrealloc(NULL, count, sizeof *links->ends));
    visit_ends(host, links);
    for (size_t bucket = 0; bucket <= links->mask; bucket++)
        sort_bucket(links->ends + links->bucket_starts[bucket],
                    links->bucket_starts[bucket + 1] - links->bucket_starts[bucket]);
    return links;
}

const struct links *host_links(const struct host *host)
{
    return memo_get(host->results, collect_links, host, 0);
}

const struct links *host_links_peek(const struct host *host)
{
    return memo_peek(host->results, collect_links, 0);
}

static size_t first_end(const struct links *links, size_t low, size_t high, struct tag tag, unsigned kind)
{
    for (tag.kind = (uint8_t)kind; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (compare_tags(&links->ends[middle].tag, &tag) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct link_ends links_across(const struct links *links, const struct tag *tag)
{
    if (!is_link(tag))
        return (struct link_ends){0};

    const size_t *bucket = &links->bucket_starts[bucket_of(links, tag)];
    size_t middle = first_end(links, bucket[0], bucket[1], *tag, TAG_CONSUMER);
    size_t first = first_end(links, bucket[0], middle, *tag, TAG_PRODUCER);
    struct link_ends producers = {links->ends + first, middle - first};
    struct link_ends consumers = {links->ends + middle,
                                  first_end(links, middle, bucket[1], *tag, TAG_CONSUMER + 1) - middle};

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
