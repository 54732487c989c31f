/* layer_track.h - the timeline's tracks of a process's layers and steps. They need the steps, which need other derived
 * tracks, so derived.h cannot build them: its own track of steps has each one's work, as XProf's has. */
#ifndef LAYER_TRACK_H
#define LAYER_TRACK_H
#include "analysis/trace/derived.h"

/* The same as track_get() and track_peek(), for every kind of track. */
const struct track *shown_track_get(const struct host *host, struct track_id id);
const struct track *shown_track_peek(const struct host *host, struct track_id id);
#endif
