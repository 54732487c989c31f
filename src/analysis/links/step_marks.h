/* step_marks.h - steps that a file does not call steps: the events that the user's pattern matches, a server's
 * annotations, or launches that repeat. */
#ifndef STEP_MARKS_H
#define STEP_MARKS_H
#include "model/host.h"

struct step_mark {
    const char *title;
    int64_t number;
    struct range span; /* on the host's threads */
    uint32_t track;    /* with the event; NONE if it is inferred */
    struct event_ref ref;
    struct step_load load;
};

/* In order of start, and none inside another. The caller frees the items. */
struct step_marks {
    VEC(struct step_mark) all;
};

/* Those of the pattern, if there is one; else a server's. */
struct step_marks named_marks(const struct host *host, struct arena *arena);

/* repetition.c. None unless the ops run one by one, outside any program. */
struct step_marks repeating_marks(const struct host *host);

#endif
