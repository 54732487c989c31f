/* supposition.h - a replay under speedups as the user wrote them, and the words for them. */
#ifndef SUPPOSITION_H
#define SUPPOSITION_H
#include "analysis/path/replay.h"

struct supposition {
    struct replay replay;
    const char *change;  /* "matmul 2x faster and no host overhead" */
    const char *warning; /* that some match nothing, or what their fault is; else NULL */
    bool is_sound;       /* else the replay is not to be shown */
};

/* One speedup on each line. End with replay_free(). */
struct supposition suppose(const struct step_graph *steps, const char *lines, struct arena *arena);

/* Either may be NULL. */
const char *notes_joined(const char *first, const char *second, struct arena *arena);
#endif
