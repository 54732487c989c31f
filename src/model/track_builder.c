#include "model/track_builder.h"

#include <stdlib.h>

#include "base/invariant.h"
#include "base/limits.h"
#include "model/span_index.h"

void track_builder_add_lanes(struct track_builder *builder, size_t count)
{
    while (builder->lanes.count < count)
        vec_push(&builder->lanes, (struct growing_lane){0});
    builder->is_full = builder->lanes.count > limit_of(LIMIT_ROWS);
}

static void drop_trees(struct track_builder *builder)
{
    free(builder->enclosing.nodes);
    free(builder->negated_ends.nodes);
    builder->enclosing = builder->negated_ends = (struct max_tree){0};
}

static void note_in_trees(struct track_builder *builder, size_t lane)
{
    max_tree_set(&builder->enclosing, lane, builder->lanes.items[lane].encloses_until_ps);
    max_tree_set(&builder->negated_ends, lane, -builder->lanes.items[lane].end_ps);
}

struct growing_lane *track_builder_place_among_many(struct track_builder *builder, struct range span, bool async)
{
    if (builder->enclosing.size <= builder->lanes.count) {
        drop_trees(builder);
        builder->enclosing = max_tree_new(builder->lanes.count + 1);
        builder->negated_ends = max_tree_new(builder->lanes.count + 1);
        for (size_t lane = 0; lane < builder->lanes.count; lane++)
            note_in_trees(builder, lane);
    }

    size_t open = track_builder_open_at(builder, span.from_ps);
    size_t parent = async ? SIZE_MAX : max_tree_previous(&builder->enclosing, open, span.until_ps);
    size_t under = parent == SIZE_MAX ? 0 : parent + 1;
    size_t first_free = max_tree_next(&builder->negated_ends, under, -span.from_ps), lane = MIN(first_free, open);
    struct growing_lane *chosen = track_builder_occupy(builder, lane, open, span, async);

    if (lane > under)
        vec_push(&builder->strays, span.from_ps);
    note_in_trees(builder, lane);
    return chosen;
}

void track_builder_add(struct track_builder *builder, const struct raw_event *event)
{
    struct range span = raw_span(event);

    if (builder->is_full)
        return;
    if (event->hidden ? builder->hidden.events.capacity && span.from_ps < builder->hidden.end_ps
                      : !track_builder_is_next(builder, span)) {
        vec_push(&builder->late, *event);
        return;
    }

    struct growing_lane *lane = event->hidden ? &builder->hidden : track_builder_place(builder, span, event->async);

    lane->end_ps = span.until_ps;
    lane_builder_append(&lane->events, span, event->label, &builder->arena);
#pragma GCC unroll 8
    for (enum column_id id = 0; id < READERS_COLUMNS; id++)
        lane_builder_set(&lane->events, id, event->columns[id]);
    lane_builder_set(&lane->events, COLUMN_ASYNC, event->async);
    lane_builder_set(&lane->events, COLUMN_LOCATOR, event->locator + 1);
}

void track_builder_append(struct track_builder *builder, uint32_t lane, struct range span, uint32_t label)
{
    if (lane >= builder->lanes.count)
        track_builder_add_lanes(builder, (size_t)lane + 1);
    lane_builder_append(&builder->lanes.items[lane].events, span, label, &builder->arena);
}

/* The hidden lane comes last. */
static struct lane_builder *events_of(struct track_builder *builder, size_t lane)
{
    return lane < builder->lanes.count ? &builder->lanes.items[lane].events : &builder->hidden.events;
}

static void finish_lanes(struct track_builder *builder)
{
    for (size_t i = 0; i <= builder->lanes.count; i++)
        lane_builder_finish(events_of(builder, i), &builder->arena);
    drop_trees(builder);
}

static void unplace_lane(struct track_builder *builder, const struct lane *lane, bool hidden)
{
    for (uint32_t i = 0; i < lane->count; i++) {
        struct raw_event raw = {lane_start(lane, i),
                                lane_duration(lane, i),
                                lane_label(lane, i),
                                lane_locator(lane, i),
                                packed_get(lane->columns[COLUMN_ASYNC], i),
                                .hidden = hidden};

        for (size_t column = 0; column < READERS_COLUMNS; column++)
            raw.columns[column] = packed_get(lane->columns[column], i);
        vec_push(&builder->late, raw);
    }
}

/* Turns every event into a late one. */
static void unplace(struct track_builder *builder)
{
    finish_lanes(builder);
    for (size_t i = 0; i <= builder->lanes.count; i++)
        unplace_lane(builder, &events_of(builder, i)->lane, i == builder->lanes.count);
    arena_free(&builder->arena);
    builder->hidden = (struct growing_lane){0};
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
    return COMPARE(a->turn, b->turn);
}

void track_builder_settle(struct track_builder *builder)
{
    size_t late = builder->late.count;

    if (late) {
        unplace(builder);
        /* An event that was placed came before any late one with its span. */
        for (size_t i = 0; i < builder->late.count; i++)
            builder->late.items[(late + i) % builder->late.count].turn = (uint32_t)i;
        vec_sort(&builder->late, by_start_then_longest);
    }
    for (size_t i = 0; i < builder->late.count; i++) {
        struct raw_event event = builder->late.items[i];

        track_builder_add(builder, &event);
    }
    free(builder->late.items);
    memset(&builder->late, 0, sizeof builder->late);
    finish_lanes(builder);
}

static uint32_t mapped(struct label_map map, uint32_t label)
{
    return label < map.count ? label + map.offset : map.others[label - map.count];
}

static void translate_lane(struct lane *lane, struct label_map map, int64_t shift_ps, struct arena *arena)
{
    for (uint32_t first = 0; first < lane->count; first += PACKED_BLOCK) {
        struct packed_block *block = &lane->columns[COLUMN_LABEL].blocks[first / PACKED_BLOCK];
        uint32_t count = MIN(lane->count - first, PACKED_BLOCK);
        int64_t labels[PACKED_BLOCK];

        lane->columns[COLUMN_START].blocks[first / PACKED_BLOCK].least += shift_ps;
        if (block->least + block->spread < map.count) {
            block->least += map.offset;
            continue;
        }
        for (uint32_t i = 0; i < count; i++)
            labels[i] = mapped(map, (uint32_t)block_get(block, i));
        block_pack(block, labels, count, false, arena);
    }
}

void track_builder_translate(struct track_builder *builder, struct label_map map, int64_t shift_ps)
{
    for (size_t i = 0; i <= builder->lanes.count; i++)
        translate_lane(&events_of(builder, i)->lane, map, shift_ps, &builder->arena);
    for (size_t i = 0; i < builder->strays.count; i++)
        builder->strays.items[i] += shift_ps;
    for (size_t i = 0; i < builder->aggregates.count; i++)
        builder->aggregates.items[i].label = mapped(map, builder->aggregates.items[i].label);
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

static bool is_sorted_and_disjoint(const struct lane *lane)
{
    for (uint32_t i = 0; i < lane->count; i++)
        if (lane_duration(lane, i) < 0 || (i && lane_start(lane, i) < lane_span(lane, i - 1).until_ps))
            return false;
    return true;
}

static void add_lane(struct track *track, const struct lane *lane)
{
    assert_thorough(is_sorted_and_disjoint(lane));
    track->lanes[track->lane_count++] = *lane;
    track->event_count += lane->count;
    if (lane->count)
        track->span =
            range_union(track->span, (struct range){lane_start(lane, 0), lane_span(lane, lane->count - 1).until_ps});
}

/* Each stray makes a search for children or parents try every lane. */
static const struct span_index *index_if_crowded(const struct track *track, struct arena *arena)
{
    if (track->stray_count * track->shown_lanes <= NEAR_LANES * track->event_count)
        return NULL;

    struct span_index *index = arena_new(arena, struct span_index, 1);

    for (uint32_t lane = 0; lane < track->shown_lanes; lane++)
        for (uint32_t i = 0; i < track->lanes[lane].count; i++)
            vec_push(&index->all, (struct indexed_span){lane_span(&track->lanes[lane], i), lane, i});
    span_index_finish(index, arena);
    return index;
}

void track_builder_finish(struct track_builder *builder, struct track *track, struct arena *arena)
{
    track_builder_settle(builder);
    track->lanes = arena_new(arena, struct lane, builder->lanes.count + 1);
    track->span = NO_TIME;
    for (size_t i = 0; i < builder->lanes.count; i++)
        add_lane(track, &builder->lanes.items[i].events.lane);
    track->shown_lanes = track->lane_count;
    if (builder->hidden.events.lane.count)
        add_lane(track, &builder->hidden.events.lane);
    track->tags = arena_adopt(arena, builder->tags.items);
    track->tag_count = builder->tags.count;
    for (size_t i = 0; i < builder->tags.count; i++)
        track->tag_kinds |= 1U << track->tags[i].kind;
    track->aggregates = arena_adopt(arena, builder->aggregates.items);
    track->aggregate_count = builder->aggregates.count;
    track->strays = arena_adopt(arena, builder->strays.items);
    track->stray_count = builder->strays.count;
    track->crowd = index_if_crowded(track, arena);
    arena_merge(arena, &builder->arena);
    free(builder->lanes.items);
    *builder = (struct track_builder){0};
}

void track_builder_free(struct track_builder *builder)
{
    finish_lanes(builder);
    arena_free(&builder->arena);
    free(builder->lanes.items);
    free(builder->late.items);
    free(builder->strays.items);
    free(builder->tags.items);
    free(builder->aggregates.items);
    *builder = (struct track_builder){0};
}
