/* track_builder.h - puts events into lanes as they arrive: each in the first free lane under its parent.
 * Events that come in order cost nothing more; any that do not are sorted in at the end. Starts zeroed. */
#ifndef TRACK_BUILDER_H
#define TRACK_BUILDER_H
#include "base/max_tree.h"
#include "model/lane_builder.h"
#include "model/track.h"

struct raw_event {
    int64_t start_ps, duration_ps;
    uint32_t label, locator;
    bool async, hidden; /* only an instant may be hidden */
    uint32_t turn;      /* while they are sorted: of events with one span, the earlier is outside */
    int64_t columns[READERS_COLUMNS];
};

static inline struct range raw_span(const struct raw_event *event)
{
    return (struct range){event->start_ps, event->start_ps + event->duration_ps};
}

struct growing_lane {
    int64_t end_ps;
    int64_t encloses_until_ps; /* INT64_MIN if its last event encloses nothing */
    struct lane_builder events;
};

/* With more lanes than this, trees find an event's lane. */
enum { MOST_SCANNED_LANES = 256 };

struct track_builder {
    struct arena arena; /* of the lanes */
    VEC(struct growing_lane) lanes;
    struct growing_lane hidden;
    struct max_tree enclosing, negated_ends; /* by lane; empty while there are few */
    size_t open;                             /* the lanes from here on have ended */
    bool is_full; /* it has one lane over the limit, which the loader refuses, and takes no more events */
    struct range last;
    VEC(struct raw_event) late;
    VEC(int64_t) strays;
    VEC(struct tag) tags;
    VEC(struct aggregate) aggregates;
};

void track_builder_add(struct track_builder *builder, const struct raw_event *event);
void track_builder_add_lanes(struct track_builder *builder, size_t count);
struct growing_lane *track_builder_place_among_many(struct track_builder *builder, struct range span, bool async);

static inline bool track_builder_is_next(const struct track_builder *builder, struct range span)
{
    return span.from_ps > builder->last.from_ps || !builder->lanes.count ||
           (span.from_ps == builder->last.from_ps && span.until_ps <= builder->last.until_ps);
}

static inline size_t track_builder_open_at(const struct track_builder *builder, int64_t at_ps)
{
    size_t open = builder->open;

    while (open && builder->lanes.items[open - 1].end_ps < at_ps)
        open--;
    return open;
}

static inline struct growing_lane *track_builder_occupy(struct track_builder *builder, size_t lane, size_t open,
                                                        struct range span, bool async)
{
    if (lane >= builder->lanes.count)
        track_builder_add_lanes(builder, lane + 1);
    builder->open = MAX(open, lane + 1);
    builder->last = span;

    struct growing_lane *chosen = &builder->lanes.items[lane];

    chosen->end_ps = span.until_ps;
    chosen->encloses_until_ps = !async && span.until_ps > span.from_ps ? span.until_ps : INT64_MIN;
    return chosen;
}

/* Chooses the lane of an event that is next. */
__attribute__((always_inline)) static inline struct growing_lane *track_builder_place(struct track_builder *builder,
                                                                                      struct range span, bool async)
{
    if (builder->lanes.count > MOST_SCANNED_LANES)
        return track_builder_place_among_many(builder, span, async);

    const struct growing_lane *lanes = builder->lanes.items;
    size_t open = track_builder_open_at(builder, span.from_ps), lane = async ? 0 : open;

    while (lane && lanes[lane - 1].encloses_until_ps < span.until_ps)
        lane--;
    if (lane < open && lanes[lane].end_ps > span.from_ps)
        vec_push(&builder->strays, span.from_ps);
    while (lane < open && lanes[lane].end_ps > span.from_ps)
        lane++;
    return track_builder_occupy(builder, lane, open, span, async);
}

/* The same as track_builder_add(), for the many events that have nothing else. */
__attribute__((always_inline)) static inline void
track_builder_add_plain(struct track_builder *builder, struct range span, uint32_t label, uint32_t locator)
{
    if (__builtin_expect(builder->is_full || !track_builder_is_next(builder, span), 0)) {
        track_builder_add(builder,
                          &(struct raw_event){span.from_ps, range_length(span), label, locator, .async = false});
        return;
    }

    struct lane_builder *events = &track_builder_place(builder, span, false)->events;

    lane_builder_append(events, span, label, &builder->arena);
    lane_builder_set(events, COLUMN_LOCATOR, locator + 1);
}

/* Attaches a tag to the event that is added next. */
static inline void track_builder_tag(struct track_builder *builder, struct raw_event *event, struct tag tag)
{
    if (event->columns[COLUMN_TAGS])
        vec_last(&builder->tags)->last = false;
    else
        event->columns[COLUMN_TAGS] = (int64_t)builder->tags.count + 1;
    vec_push(&builder->tags, (struct tag){tag.value, tag.type, tag.kind, true});
}

/* In place of adding, for a caller that knows the lanes: the event follows that lane's last, and lies inside one in the
 * lane above. */
void track_builder_append(struct track_builder *builder, uint32_t lane, struct range span, uint32_t label);

/* Sorts in the late events, and packs all. Only a merge can add to them afterwards. */
void track_builder_settle(struct track_builder *builder);

/* Labels below `count` move up by `offset`; the rest are looked up in `others`, which is NULL if there are none. */
struct label_map {
    uint32_t count, offset;
    const uint32_t *others;
};

/* For a reader that learns a line's labels and time origin only after its events are settled. */
void track_builder_translate(struct track_builder *builder, struct label_map map, int64_t shift_ps);

/* Moves the events of `from`, whose locators count from locator_shift bytes later, and frees it. */
void track_builder_merge(struct track_builder *into, struct track_builder *from, uint64_t locator_shift);

/* Sets the track's lanes, tags, aggregates and span, which the arena then owns, and leaves the builder zeroed. */
void track_builder_finish(struct track_builder *builder, struct track *track, struct arena *arena);
void track_builder_free(struct track_builder *builder);
#endif
