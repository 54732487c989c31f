#include "analysis/trace/queues.h"

#include <stdlib.h>

#include "base/order.h"
#include "model/walk.h"

bool track_is_queue(const struct host *host, const struct track *track)
{
    return is_device(track_process(host, track)) && track_has_tag(track, TAG_CONSUMER) &&
           (track->role == TRACK_STREAM || track->role == TRACK_MODULES);
}

const struct link_end *launch_behind(const struct host *host, const struct track *track, struct event_ref ref)
{
    for (const struct tag *tag = track_tags(track, ref); tag; tag = tag_next(tag)) {
        struct link_ends calls = tag->kind == TAG_CONSUMER ? links_across(host, tag) : (struct link_ends){0};

        if (calls.count && host->tracks.items[calls.items->track].role == TRACK_THREAD)
            return calls.items;
    }
    return NULL;
}

struct queue queue_of(const struct host *host, const struct track *track)
{
    struct queue queue = {0};
    struct walk walk = {0};
    struct walk_step work;
    size_t missed_from = 0;

    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &work);) {
        const struct link_end *call = launch_behind(host, track, work.ref);
        int64_t launch_ps = work.span.from_ps;

        if (call)
            launch_ps = MIN(launch_ps, track_span(&host->tracks.items[call->track], call->ref).until_ps);
        for (; call && missed_from < queue.launches_ps.count; missed_from++)
            queue.launches_ps.items[missed_from] = MIN(queue.launches_ps.items[missed_from], launch_ps);
        missed_from += call != NULL;
        vec_push(&queue.launches_ps, launch_ps);
        vec_push(&queue.starts_ps, work.span.from_ps);
    }
    vec_sort(&queue.launches_ps, by_value);
    return queue;
}

int64_t queue_depth(const struct queue *queue, int64_t at_ps)
{
    return (int64_t)count_below(queue->launches_ps.items, queue->launches_ps.count, at_ps + 1) -
           (int64_t)count_below(queue->starts_ps.items, queue->starts_ps.count, at_ps + 1);
}

void queue_free(struct queue *queue)
{
    free(queue->launches_ps.items);
    free(queue->starts_ps.items);
}
