/* exported_events.h - which of a track's events an export holds. */
#ifndef EXPORTED_EVENTS_H
#define EXPORTED_EVENTS_H
#include "analysis/trace/request.h"
#include "model/walk.h"

struct exported_events {
    struct walk walk;
    struct sieve sieve;
    struct range range;
    bool keeps_all; /* steps and programs stay under any filter, since ops are placed by them */
};

/* The track's events in scope, in order of start, cut to the range. */
struct exported_events exported_events_of(struct request *request, struct scoped_track of, struct sieve *sieve);
bool exported_next(struct exported_events *events, struct walk_step *step);

#endif
