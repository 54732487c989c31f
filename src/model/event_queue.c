#include "model/event_queue.h"

#include <stdlib.h>

void event_queue_drain(struct event_queue *queue, struct track_builder *builder)
{
    const struct queued_event *events = queue->events.items;
    const struct raw_event *whole = queue->whole.items;

    for (size_t i = 0, count = queue->events.count; i < count; i++)
        if (events[i].label == NONE)
            track_builder_add(builder, whole++);
        else
            track_builder_add_plain(builder, events[i].span, events[i].label, events[i].locator);
    queue->events.count = queue->whole.count = 0;
}

void event_queue_free(struct event_queue *queue)
{
    free(queue->events.items);
    free(queue->whole.items);
}
