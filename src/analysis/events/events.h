/* events.h - the events and tracks in scope, as rows. An event is in a range if it touches it. */
#ifndef EVENTS_H
#define EVENTS_H
#include "analysis/trace/request.h"

struct track_row {
    const char *host, *process, *track;
    bool derived;
    int64_t events, busy_ps; /* busy time is the union, cut to the range */
    struct scoped_track of;
};

struct track_rows {
    struct track_row *items;
    size_t count;
};

struct track_rows tracks_compute(struct request *request);

struct event_row {
    const char *host, *process, *track, *name;
    bool derived;
    int64_t start_ps, duration_ps, self_ps, depth; /* of the whole event, on the run's clock */
};

/* 12 bytes a row, since there are tens of millions. Track by track, in order of time. */
struct event_list {
    struct scoped_tracks tracks;
    struct listed_event {
        uint32_t track;
        struct event_ref ref;
    } * items;
    size_t count;
};

struct event_list events_compute(struct request *request);
void event_list_row(const struct event_list *list, size_t index, struct event_row *row);
#endif
