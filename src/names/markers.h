/* markers.h - the names by which frameworks and tracers mark steps, streams and what they lost. */
#ifndef NAMES_MARKERS_H
#define NAMES_MARKERS_H
#include "base/arena.h"
#include "model/op.h"

/* The name less its number: "train" of "train 7" and "ProfilerStep" of "ProfilerStep#7". */
const char *step_title_in(const char *name, struct arena *arena);
int64_t step_number_in(const char *name, int64_t otherwise);

/* Each run of an XLA program on a GPU is launched inside one such call. */
bool call_runs_program(const char *name);

/* "#7(Compute)" of "Stream #7(Compute)"; any other track's name stays whole. */
const char *stream_short_name(const char *name);

/* Events were dropped: TPU tracers mark the place with an event, and GPU tracers say so in a warning. */
bool event_marks_drop(const char *name);
bool warning_tells_of_drop(const char *message);

#endif
