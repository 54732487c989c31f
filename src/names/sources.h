/* sources.h - which frames of a stack are the user's. A frame is "file:line", perhaps with a column and a function. */
#ifndef NAMES_SOURCES_H
#define NAMES_SOURCES_H
#include "base/arena.h"
#include "model/op.h"

/* Of a framework, of Python itself, or of an installed package. */
bool frame_is_library(struct slice frame);

/* "loop.py(7): run" of "/app/loop.py(7): run", and the same of "/app/loop.py:7 run"; any other name stays whole. */
const char *frame_short_name(const char *name);

/* "file:line" of the innermost frame that is the user's; else of the innermost that is not a framework's; else of the
 * innermost. The source that a profile states, which may be "", counts as the innermost. */
const char *user_source(const char *stated, const char *stack, struct arena *arena);

#endif
