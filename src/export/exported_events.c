#include "export/exported_events.h"

struct exported_events exported_events_of(struct request *request, struct scoped_track of, struct sieve *sieve)
{
    struct exported_events events = {.range = request_device_range(request, of.host, track_process(of.host, of.track)),
                                     .keeps_all = of.track->role == TRACK_STEPS || of.track->role == TRACK_MODULES};

    request_sieve(request, sieve, of);
    events.sieve = *sieve;
    walk_add(&events.walk, of.track, events.range);
    return events;
}

bool exported_next(struct exported_events *events, struct walk_step *step)
{
    while (walk_next(&events->walk, step)) {
        if (events->keeps_all || sieve_passes(&events->sieve, step->track, step->ref)) {
            step->span = range_clip(step->span, events->range);
            return true;
        }
    }
    return false;
}
