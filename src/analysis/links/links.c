#include "analysis/links/links.h"

#include <stdlib.h>

#include "model/walk.h"

enum { FEW_ENDS = 16, TOO_MANY_ENDS = 64, MOST_FOLLOWED = 1000 };

struct bucket_of_ends {
    uint32_t first, count;
};

/* The producers, or the consumers. They stand in buckets by their link, and sorted within each. */
struct side {
    struct link_end *ends;
    struct bucket_of_ends *buckets;
    size_t mask;
};

struct end_list {
    VEC(struct link_end) ends;
};

static int compare_link(const struct link_end *end, uint64_t value, uint16_t type)
{
    return end->value != value ? COMPARE(end->value, value) : COMPARE(end->type, type);
}

static int64_t start_of(const struct host *host, const struct link_end *end)
{
    return track_start(&host->tracks.items[end->track], end->ref);
}

static int by_time(const void *left, const void *right, void *host)
{
    const struct link_end *a = left, *b = right;

    if (start_of(host, a) != start_of(host, b))
        return COMPARE(start_of(host, a), start_of(host, b));
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    return a->ref.lane != b->ref.lane ? COMPARE(a->ref.lane, b->ref.lane) : COMPARE(a->ref.index, b->ref.index);
}

static int by_link_then_time(const void *left, const void *right, void *host)
{
    const struct link_end *b = right;
    int order = compare_link(left, b->value, b->type);

    return order ? order : by_time(left, right, host);
}

/* Ids often count up, and neighbours then share a bucket or a cache line. */
static struct bucket_of_ends *bucket_for(const struct side *side, const struct tag *tag)
{
    return &side->buckets[(hash_mix(tag->type, tag->value >> 8) + (tag->value & 255) / 2) & side->mask];
}

static void make_room(struct side *side, const struct host *host, enum tag_kind kind, struct arena *arena)
{
    size_t count = 0;

    for (size_t i = 0; i < host->tracks.count; i++)
        count += track_has_tag(&host->tracks.items[i], kind) ? host->tracks.items[i].tag_count : 0;
    while (8 * side->mask < count)
        side->mask = 2 * side->mask + 1;
    side->buckets = arena_new(arena, struct bucket_of_ends, side->mask + 1);
    for (const struct track *track = host->tracks.items; track < host->tracks.items + host->tracks.count; track++)
        for (size_t i = 0; track_has_tag(track, kind) && i < track->tag_count; i++)
            if (track->tags[i].kind == kind)
                bucket_for(side, &track->tags[i])->count++;
    count = 0;
    for (struct bucket_of_ends *bucket = side->buckets; bucket <= side->buckets + side->mask; bucket++) {
        size_t first = count;

        count += bucket->count;
        *bucket = (struct bucket_of_ends){(uint32_t)first, 0};
    }
    if (count > UINT32_MAX)
        fatal("a host has over 4 billion links");
    side->ends = arena_adopt(arena, xrealloc(NULL, count, sizeof *side->ends));
}

static void add_ends(struct side *side, const struct track *track, uint32_t track_index, enum tag_kind kind)
{
    for (uint32_t lane = 0; lane < track->shown_lanes; lane++) {
        for (struct event_ref ref = {lane, 0}; track_next_tagged(track, &ref); ref.index++) {
            for (const struct tag *tag = track_tags(track, ref); tag; tag = tag_next(tag)) {
                if (tag->kind != kind)
                    continue;

                struct bucket_of_ends *bucket = bucket_for(side, tag);

                side->ends[bucket->first + bucket->count++] =
                    (struct link_end){tag->value, tag->type, track_index, ref};
            }
        }
    }
}

static void sort_bucket(const struct host *host, struct link_end *ends, size_t count)
{
    if (count > FEW_ENDS)
        sort_with(ends, count, sizeof *ends, by_link_then_time, (void *)host);
    for (size_t i = 1; count <= FEW_ENDS && i < count; i++) {
        struct link_end end = ends[i];
        size_t at = i;

        for (; at && by_link_then_time(&end, &ends[at - 1], (void *)host) < 0; at--)
            ends[at] = ends[at - 1];
        ends[at] = end;
    }
}

static const void *collect_side(const void *owner, uint64_t kind, struct arena *arena)
{
    const struct host *host = owner;
    struct side *side = arena_new(arena, struct side, 1);

    make_room(side, host, (enum tag_kind)kind, arena);
    for (uint32_t i = 0; i < host->tracks.count; i++)
        if (track_has_tag(&host->tracks.items[i], (enum tag_kind)kind))
            add_ends(side, &host->tracks.items[i], i, (enum tag_kind)kind);
    for (size_t i = 0; i <= side->mask; i++)
        sort_bucket(host, side->ends + side->buckets[i].first, side->buckets[i].count);
    return side;
}

void links_prepare(const struct host *host, enum tag_kind kind)
{
    memo_get(host->results, collect_side, host, kind);
}

bool links_are_ready(const struct host *host)
{
    return memo_peek(host->results, collect_side, TAG_PRODUCER) && memo_peek(host->results, collect_side, TAG_CONSUMER);
}

/* How many of the ends come before the link; with `or_at`, also those that are its own. */
static inline size_t count_before(struct link_ends ends, const struct tag *tag, bool or_at)
{
    size_t low = 0;

    for (size_t high = ends.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (compare_link(&ends.items[middle], tag->value, tag->type) < or_at)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct link_ends ends_of(const struct host *host, const struct tag *tag, enum tag_kind kind)
{
    const struct side *side = memo_get(host->results, collect_side, host, kind);
    const struct bucket_of_ends *bucket = bucket_for(side, tag);
    struct link_ends all = {side->ends + bucket->first, bucket->count};
    size_t first = count_before(all, tag, false);
    struct link_ends rest = {all.items + first, all.count - first};

    /* Most links have one end a side. */
    if (rest.count > 1 && compare_link(&rest.items[1], tag->value, tag->type) != 0)
        rest.count = 1;
    return (struct link_ends){rest.items, count_before(rest, tag, true)};
}

struct link_ends links_across(const struct host *host, const struct tag *tag)
{
    struct link_ends across = ends_of(host, tag, tag->kind == TAG_PRODUCER ? TAG_CONSUMER : TAG_PRODUCER);

    if (across.count >= TOO_MANY_ENDS && ends_of(host, tag, tag->kind).count >= TOO_MANY_ENDS)
        return (struct link_ends){0};
    return across;
}

const struct link_end *launch_of(const struct host *host, const struct track *track, struct event_ref ref)
{
    const struct tag *tag = track->role == TRACK_STREAM ? track_find_tag(track, ref, TAG_CONSUMER) : NULL;
    struct link_ends launches = tag ? links_across(host, tag) : (struct link_ends){0};

    return launches.count ? launches.items : NULL;
}

int64_t op_overrun_ps(const struct host *host, const struct track *track, struct event_ref ref)
{
    const struct tag *tag = track->role == TRACK_THREAD ? track_find_tag(track, ref, TAG_PRODUCER) : NULL;
    struct link_ends ends = tag ? links_across(host, tag) : (struct link_ends){0};

    if (ends.count != 1 ||
        !(track_label(&host->tracks.items[ends.items->track], ends.items->ref)->flags & LABEL_OP_END))
        return 0;
    return MAX(start_of(host, ends.items) - track_span(track, ref).until_ps, 0);
}

static void add_across(struct end_list *list, const struct host *host, const struct track *track, struct event_ref ref,
                       enum tag_kind kind)
{
    for (const struct tag *tag = track_tags(track, ref); tag; tag = tag_next(tag)) {
        struct link_ends across = tag->kind == kind ? links_across(host, tag) : (struct link_ends){0};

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
    sort_with(list.ends.items, list.ends.count, sizeof *list.ends.items, by_time, (void *)host);
    for (size_t i = 0; i < list.ends.count; i++)
        if (!distinct || by_time(&list.ends.items[distinct - 1], &list.ends.items[i], (void *)host) != 0)
            list.ends.items[distinct++] = list.ends.items[i];
    return (struct link_ends){arena_adopt(arena, list.ends.items), distinct};
}
