/* track_time.h - how much time a track's events cover, and how much of it is an event's own. */
#ifndef TRACK_TIME_H
#define TRACK_TIME_H
#include "model/track.h"

/* The part of the event inside the range that no event inside it covers. */
int64_t track_self_ps(const struct track *track, struct event_ref ref, struct range within);

/* The same for the events of one lane in order, without a search for each. Starts zeroed. */
struct self_cursor {
    uint32_t below;
    size_t stray;
};
int64_t track_next_self_ps(const struct track *track, struct event_ref ref, struct range within,
                           struct self_cursor *cursor);

/* The time inside the range that any event covers. */
int64_t track_busy_ps(const struct track *track, struct range within);
#endif
