/* derived.h - tracks that are computed from the stored ones, each when it is first asked for. */
#ifndef DERIVED_H
#define DERIVED_H
#include "model/host.h"

/* In the order that they are shown around their stored track. */
enum track_kind {
    DERIVED_STEPS, /* of the whole process; its base is the process's first track */
    DERIVED_MODULES,
    TRACK_STORED,
    DERIVED_XLA_OPS,
    DERIVED_SCOPES,
    DERIVED_FRAMEWORK_OPS,
    DERIVED_SOURCE,
    DERIVED_EXPOSED, /* the collectives of the whole process that no compute hides */
    SHOWN_KINDS,
    DERIVED_BUSY = SHOWN_KINDS, /* one lane for a folded row: the time when any event of the track runs */
    DERIVED_PROCESS_BUSY,       /* the same for the base's whole process */
};

/* A stable name for a track of a host. */
struct track_id {
    uint32_t base; /* index into the host's tracks */
    uint32_t kind;
};

/* Cheap. A track that exists may still turn out to be empty. */
bool track_exists(const struct host *host, struct track_id id);
const char *track_title(const struct host *host, struct track_id id);

/* Tracks that are shown together are built together. This is the one that stands for them all. */
struct track_id track_family(const struct host *host, struct track_id id);

/* track_get() builds the track if it has to, so call it from a job; track_peek() gives NULL instead. */
const struct track *track_get(const struct host *host, struct track_id id);
const struct track *track_peek(const struct host *host, struct track_id id);
#endif
