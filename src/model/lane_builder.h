/* lane_builder.h - gathers a lane's events, and packs them a block at a time. Starts zeroed. */
#ifndef LANE_BUILDER_H
#define LANE_BUILDER_H
#include "model/lane.h"

struct lane_builder {
    uint32_t count, capacity;       /* of the events that wait */
    int64_t *waiting[COLUMN_COUNT]; /* NULL for a column that has had only zeros */
    struct lane lane;               /* the events that are packed */
    size_t block_capacity;
};

void lane_builder_make_room(struct lane_builder *builder, struct arena *arena);

static inline void lane_builder_append(struct lane_builder *builder, struct range span, uint32_t label,
                                       struct arena *arena)
{
    if (__builtin_expect(builder->count == builder->capacity, 0))
        lane_builder_make_room(builder, arena);

    size_t at = builder->count++;

    builder->waiting[COLUMN_START][at] = span.from_ps;
    builder->waiting[COLUMN_DURATION][at] = span.until_ps - span.from_ps;
    builder->waiting[COLUMN_LABEL][at] = label;
}

/* Sets another column of the last event. */
static inline void lane_builder_set(struct lane_builder *builder, enum column_id id, int64_t value)
{
    if (!value)
        return;
    if (__builtin_expect(!builder->waiting[id], 0))
        builder->waiting[id] = xcalloc(builder->capacity, sizeof value);
    builder->waiting[id][builder->count - 1] = value;
}

/* Packs what is left, and gives the lane to the arena. It takes no more events. */
void lane_builder_finish(struct lane_builder *builder, struct arena *arena);

#endif
