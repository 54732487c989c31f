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

/* The profiler's own calls, as Python's tracer names them. */
bool call_starts_profiler(const char *name);
bool call_stops_profiler(const char *name);

/* "#7(Compute)" of "Stream #7(Compute)"; any other track's name stays whole. */
const char *stream_short_name(const char *name);
/* "python/12" of "thread 12 (python)", as XLA names a thread; any other name stays as it is. */
const char *thread_plain_name(const char *name, struct arena *arena);

/* Events were dropped: TPU tracers mark the place with an event, and GPU tracers say so in a warning. */
bool event_marks_drop(const char *name);
bool warning_tells_of_drop(const char *message);

/* What a call has to do with the order of work. */
enum call_order {
    ORDER_NONE,
    ORDER_AWAITS_ALL,    /* returns once all the work launched so far has ended */
    ORDER_AWAITS_STREAM, /* the same, of one stream */
    ORDER_AWAITS_SOME,   /* returns once something has happened, which its name does not tell */
    ORDER_DRAINS,        /* does work of its own, but first waits for all that was launched */
    ORDER_POLLS,         /* returns at once; many in a row are a wait */
    ORDER_HOLDS_STREAM,  /* returns at once; a stream's later work waits for another stream's */
    ORDER_FOR_CALLER,    /* runs for another thread, which waits meanwhile and has no event that says so */
};

enum call_order call_order_of(const char *name);
#endif
