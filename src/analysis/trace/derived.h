/* derived.h - tracks that are computed from the stored ones, each when it is first asked for. */
#ifndef DERIVED_H
#define DERIVED_H
#include "analysis/trace/track_id.h"
#include "model/host.h"

/* Cheap. A track that exists may still turn out to be empty. */
bool track_exists(const struct host *host, struct track_id id);
const char *track_title(const struct host *host, struct track_id id);

/* Tracks that are shown together are built together. This is the one that stands for them all. */
struct track_id track_family(const struct host *host, struct track_id id);

/* track_get() builds the track if it has to, so call it from a job; track_peek() gives NULL instead. */
const struct track *track_get(const struct host *host, struct track_id id);
const struct track *track_peek(const struct host *host, struct track_id id);

/* For what builds one: it has its name and its process, and no events. */
struct track *track_blank(const struct host *host, struct track_id id, struct arena *arena);
#endif
