/* track_id.h - names a stored track, or one that is derived from it. */
#ifndef TRACK_ID_H
#define TRACK_ID_H
#include <stdint.h>

/* In the order that they are shown around their stored track. */
enum track_kind {
    DERIVED_STEPS,  /* of the whole process; its base is the process's first track */
    DERIVED_LAYERS, /* the same; analysis/layers/layer_track.h builds it */
    DERIVED_MODULES,
    TRACK_STORED,
    DERIVED_XLA_OPS,
    DERIVED_SCOPES,
    DERIVED_FRAMEWORK_OPS,
    DERIVED_SOURCE,
    DERIVED_EXPOSED, /* the collectives of the whole process that no compute hides */
    DERIVED_QUEUE,   /* a counter: the work that is launched and has not started */
    SHOWN_KINDS,
    DERIVED_BUSY = SHOWN_KINDS, /* one lane for a folded row: the time when any event of the track runs */
    DERIVED_PROCESS_BUSY,       /* the same for the base's whole process */
};

/* A stable name for a track of a host. */
struct track_id {
    uint32_t base; /* index into the host's tracks */
    uint32_t kind;
};

#endif
