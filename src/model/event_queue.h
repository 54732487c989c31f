/* event_queue.h - events that one thread has decoded, for another to add to their track. Starts zeroed. */
#ifndef EVENT_QUEUE_H
#define EVENT_QUEUE_H
#include "model/track_builder.h"

struct queued_event {
    struct range span;
    uint32_t label; /* NONE stands for the next of the whole events */
    uint32_t locator;
};

struct event_queue {
    VEC(struct queued_event) events;
    VEC(struct raw_event) whole;
};

/* For a loop that adds many: where up to that many more go, and then where it stopped. */
static inline struct queued_event *event_queue_room(struct event_queue *queue, size_t count)
{
    vec_reserve(&queue->events, count + 1);
    return queue->events.items + queue->events.count;
}

static inline void event_queue_filled(struct event_queue *queue, const struct queued_event *end)
{
    queue->events.count = (size_t)(end - queue->events.items);
}

static inline void event_queue_add(struct event_queue *queue, const struct raw_event *event)
{
    vec_push(&queue->events, (struct queued_event){.label = NONE});
    vec_push(&queue->whole, *event);
}

/* Another thread may give the builder tags and aggregates meanwhile. */
void event_queue_drain(struct event_queue *queue, struct track_builder *builder);
void event_queue_free(struct event_queue *queue);
#endif
