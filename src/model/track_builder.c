#include "model/track_builder.h"

#include <stdlib.h>

#include "base/limits.h"

__attribute__((cold)) static void grow_lane(struct growing_lane *growing)
{
    struct lane *lane = &growing->lane;

    if (lane->count >= UINT32_MAX / 2)
        fatal("a track has over 2 billion events in one row");
    growing->capacity = 2 * lane->count + 4;
    lane->events = xrealloc_large(lane->events, growing->capacity, sizeof *lane->events);
}

/* Leaves the columns to the caller. */
__attribute__((always_inline)) static inline void push_event(struct growing_lane *growing, struct range span,
                                                             uint32_t label, uint32_t locator)
{
    struct lane *lane = &growing->lane;

    if (lane->count == growing->capacity)
        grow_lane(growing);
    growing->busy_ps += span.until_ps - span.from_ps;
    growing->end_ps = span.until_ps;
    packed_append(&lane->labels, lane->count, label);
    packed_append(&lane->locators, lane->count, locator);
    lane->events[lane->count++] = (struct event){span.from_ps, growing->busy_ps};
}

static inline void append(struct growing_lane *growing, const struct raw_event *raw)
{
    int64_t any_column = growing->has_columns | raw->async;

#pragma GCC unroll 8
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        any_column |= raw->columns[i];
    if (any_column) {
        growing->has_columns = true;
        packed_append(&growing->asyncs, growing->lane.count, raw->async);
#pragma GCC unroll 8
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            packed_append(&growing->lane.columns[i], growing->lane.count, raw->columns[i]);
    }
    push_event(growing, (struct range){raw->start_ps, raw->start_ps + raw->duration_ps}, raw->label, raw->locator);
    growing->encloses_until_ps = !raw->async && raw->duration_ps > 0 ? growing->end_ps : INT64_MIN;
}

static inline size_t choose_lane(struct track_builder *builder, const struct raw_event *raw)
{
    const struct growing_lane *lanes = builder->lanes.items;
    int64_t end_ps = raw->start_ps + raw->duration_ps;

    size_t open = builder->open;

    while (open && lanes[open - 1].end_ps < raw->start_ps)
        open--;
    size_t under_parent = raw->async ? 0 : open;
    while (under_parent && lanes[under_parent - 1].encloses_until_ps < end_ps)
        under_parent--;
    size_t lane = under_parent;
    while (lane < open && lanes[lane].end_ps > raw->start_ps)
        lane++;
    if (lane != under_parent)
        vec_push(&builder->strays, raw->start_ps);
    builder->open = MAX(open, lane + 1);
    return lane;
}

static inline struct growing_lane *lane_at(struct track_builder *builder, size_t lane)
{
    while (lane >= builder->lanes.count) {
        vec_push(&builder->lanes, (struct growing_lane){0});
        builder->is_full = builder->lanes.count > limit_of(LIMIT_ROWS);
    }
    return &builder->lanes.items[lane];
}

static inline bool is_in_order(const struct track_builder *builder, const struct raw_event *raw)
{
    if (raw->hidden)
        return !builder->hidden.lane.count || raw->start_ps >= builder->hidden.end_ps;
    return !builder->lanes.count || raw->start_ps > builder->last.from_ps ||
           (raw->start_ps == builder->last.from_ps && raw->start_ps + raw->duration_ps <= builder->last.until_ps);
}

void track_builder_add(struct track_builder *builder, const struct raw_event *event)
{
    if (__builtin_expect(builder->is_full || !is_in_order(builder, event), 0)) {
        if (!builder->is_full)
            vec_push(&builder->late, *event);
        return;
    }
    if (!event->hidden)
        builder->last = (struct range){event->start_ps, event->start_ps + event->duration_ps};
    append(event->hidden ? &builder->hidden : lane_at(builder, choose_lane(builder, event)), event);
}

void track_builder_tag(struct track_builder *builder, struct raw_event *event, struct tag tag)
{
    if (event->columns[COLUMN_TAGS])
        vec_last(&builder->tags)->last = false;
    else
        event->columns[COLUMN_TAGS] = (int64_t)builder->tags.count + 1;
    tag.last = true;
    vec_push(&builder->tags, tag);
}

void track_builder_append(struct track_builder *builder, uint32_t lane, struct range span, uint32_t label)
{
    push_event(lane_at(builder, lane), span, label, NONE);
}

static void free_lane(struct growing_lane *growing)
{
    free(growing->lane.events);
    free(growing->lane.labels.data);
    free(growing->lane.locators.data);
    free(growing->asyncs.data);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        free(growing->lane.columns[i].data);
    *growing = (struct growing_lane){0};
}

static void unplace_lane(struct track_builder *builder, struct growing_lane *growing)
{
    const struct lane *lane = &growing->lane;

    for (uint32_t i = 0; i < lane->count; i++) {
        struct raw_event raw = {lane->events[i].start_ps,
                                lane_duration(lane, i),
                                lane_label(lane, i),
                                lane_locator(lane, i),
                                packed_get(&growing->asyncs, i),
                                growing == &builder->hidden,
                                {0}};

        for (size_t column = 0; column < COLUMN_COUNT; column++)
            raw.columns[column] = packed_get(&lane->columns[column], i);
        vec_push(&builder->late, raw);
    }
    free_lane(growing);
}

/* Turns every event into a late one. */
static void unplace(struct track_builder *builder)
{
    for (size_t i = 0; i < builder->lanes.count; i++)
        unplace_lane(builder, &builder->lanes.items[i]);
    unplace_lane(builder, &builder->hidden);
    builder->lanes.count = builder->open = builder->strays.count = 0;
    builder->is_full = false;
}

static int by_start_then_longest(const void *left, const void *right)
{
    const struct raw_event *a = left, *b = right;

    if (a->start_ps != b->start_ps)
        return COMPARE(a->start_ps, b->start_ps);
    if (a->duration_ps != b->duration_ps)
        return COMPARE(b->duration_ps, a->duration_ps);
    return COMPARE(a->locator, b->locator);
}

static void place_late_events(struct track_builder *builder)
{
    unplace(builder);
    vec_sort(&builder->late, by_start_then_longest);
    for (size_t i = 0; i < builder->late.count; i++) {
        struct raw_event event = builder->late.items[i];

        track_builder_add(builder, &event);
    }
    builder->late.count = 0;
}

static uint32_t mapped(struct label_map map, uint32_t label)
{
    return label < map.count ? label + map.offset : map.others[label - map.count];
}

static void translate_lane(struct growing_lane *growing, struct label_map map, int64_t shift_ps)
{
    struct lane *lane = &growing->lane;

    if (map.others) {
        struct packed labels = {0};

        for (uint32_t i = 0; i < lane->count; i++)
            packed_append(&labels, i, mapped(map, lane_label(lane, i)));
        free(lane->labels.data);
        lane->labels = labels;
    } else {
        packed_shift(&lane->labels, map.offset);
    }
    for (uint32_t i = 0; shift_ps && i < lane->count; i++)
        lane->events[i].start_ps += shift_ps;
    growing->end_ps += shift_ps;
    growing->encloses_until_ps += growing->encloses_until_ps > INT64_MIN ? shift_ps : 0;
}

void track_builder_translate(struct track_builder *builder, struct label_map map, int64_t shift_ps)
{
    if (builder->late.count)
        place_late_events(builder);
    for (size_t i = 0; i < builder->lanes.count; i++)
        translate_lane(&builder->lanes.items[i], map, shift_ps);
    translate_lane(&builder->hidden, map, shift_ps);
    for (size_t i = 0; i < builder->strays.count; i++)
        builder->strays.items[i] += shift_ps;
    for (size_t i = 0; i < builder->aggregates.count; i++)
        builder->aggregates.items[i].label = mapped(map, builder->aggregates.items[i].label);
    builder->last = range_shift(builder->last, shift_ps);
}

void track_builder_merge(struct track_builder *into, struct track_builder *from, uint64_t locator_shift)
{
    unplace(from);
    for (size_t i = 0; i < from->late.count; i++) {
        struct raw_event event = from->late.items[i];

        event.locator = (uint32_t)MIN(event.locator + locator_shift, NONE);
        if (event.columns[COLUMN_TAGS])
            event.columns[COLUMN_TAGS] += (int64_t)into->tags.count;
        vec_push(&into->late, event);
    }
    for (size_t i = 0; i < from->tags.count; i++)
        vec_push(&into->tags, from->tags.items[i]);
    for (size_t i = 0; i < from->aggregates.count; i++)
        vec_push(&into->aggregates, from->aggregates.items[i]);
    track_builder_free(from);
}

static void finish_lane(struct growing_lane *growing, struct track *track, struct arena *arena)
{
    struct lane *lane = &track->lanes[track->lane_count++];

    *lane = growing->lane;
    lane->events = arena_adopt(arena, xrealloc(lane->events, lane->count, sizeof *lane->events));
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        packed_finish(&lane->columns[i], lane->count, arena);
    packed_finish(&lane->labels, lane->count, arena);
    packed_finish(&lane->locators, lane->count, arena);
    free(growing->asyncs.data);
    track->event_count += lane->count;
    if (lane->count)
        track->span = range_union(track->span, (struct range){lane->events[0].start_ps, growing->end_ps});
}

void track_builder_finish(struct track_builder *builder, struct track *track, struct arena *arena)
{
    if (builder->late.count)
        place_late_events(builder);
    track->lanes = arena_new(arena, struct lane, builder->lanes.count + 1);
    track->span = NO_TIME;
    for (size_t i = 0; i < builder->lanes.count; i++)
        finish_lane(&builder->lanes.items[i], track, arena);
    track->shown_lanes = track->lane_count;
    if (builder->hidden.lane.count)
        finish_lane(&builder->hidden, track, arena);
    track->tags = arena_adopt(arena, builder->tags.items);
    for (size_t i = 0; i < builder->tags.count; i++) {
        track->has_roots |= track->tags[i].kind == TAG_ROOT;
        track->link_count += is_link(&track->tags[i]);
    }
    track->aggregates = arena_adopt(arena, builder->aggregates.items);
    track->aggregate_count = builder->aggregates.count;
    track->strays = arena_adopt(arena, builder->strays.items);
    track->stray_count = builder->strays.count;
    free(builder->lanes.items);
    free(builder->late.items);
    *builder = (struct track_builder){0};
}

void track_builder_free(struct track_builder *builder)
{
    for (size_t i = 0; i < builder->lanes.count; i++)
        free_lane(&builder->lanes.items[i]);
    free_lane(&builder->hidden);
    free(builder->lanes.items);
    free(builder->late.items);
    free(builder->strays.items);
    free(builder->tags.items);
    free(builder->aggregates.items);
    *builder = (struct track_builder){0};
}
