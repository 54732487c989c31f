/* track_builder.h - puts events into lanes as they arrive: each in the first free lane under its parent.
 * Events that come in order cost nothing more; any that do not are sorted in at the end. Starts zeroed. */
#ifndef TRACK_BUILDER_H
#define TRACK_BUILDER_H
#include "model/track.h"

struct raw_event {
    int64_t start_ps, duration_ps;
    uint32_t label, locator;
    bool async, hidden; /* only an instant may be hidden */
    int64_t columns[COLUMN_COUNT];
};

struct growing_lane {
    struct lane lane;
    uint32_t capacity;
    int64_t busy_ps, end_ps;
    int64_t encloses_until_ps; /* INT64_MIN if its last event encloses nothing */
    struct packed asyncs;      /* in case the events have to be placed again */
    bool has_columns;
};

struct track_builder {
    VEC(struct growing_lane) lanes;
    struct growing_lane hidden;
    size_t open;  /* the lanes from here on have ended */
    bool is_full; /* it has one lane over the limit, which the loader refuses, and takes no more events */
    struct range last;
    VEC(struct raw_event) late;
    VEC(int64_t) strays;
    VEC(struct tag) tags;
    VEC(struct aggregate) aggregates;
};

void track_builder_add(struct track_builder *builder, const struct raw_event *event);

/* Attaches a tag to the event that is added next. */
void track_builder_tag(struct track_builder *builder, struct raw_event *event, struct tag tag);

/* In place of that, for a caller that knows the lanes: the event follows that lane's last, and lies inside one in the
 * lane above. */
void track_builder_append(struct track_builder *builder, uint32_t lane, struct range span, uint32_t label);

/* Labels below `count` move up by `offset`; the rest are looked up in `others`, which is NULL if there are none. */
struct label_map {
    uint32_t count, offset;
    const uint32_t *others;
};

/* For a reader that learns a line's labels and time origin only after its events. */
void track_builder_translate(struct track_builder *builder, struct label_map map, int64_t shift_ps);

/* Moves the events of `from`, whose locators count from locator_shift bytes later, and frees it. */
void track_builder_merge(struct track_builder *into, struct track_builder *from, uint64_t locator_shift);

/* Sets the track's lanes, tags, aggregates and span, which the arena then owns, and leaves the builder zeroed. */
void track_builder_finish(struct track_builder *builder, struct track *track, struct arena *arena);
void track_builder_free(struct track_builder *builder);
#endif
