/* slot.h - where a pane keeps a result that a job computes. The pane says on every update what it wants; the slot
 * starts a job when that changes, and keeps the old result on show until the new one is there. */
#ifndef SLOT_H
#define SLOT_H
#include "analysis/trace/request.h"

struct app;

/* Runs off the UI thread. May fail by setting err and returning NULL. */
typedef const void *slot_compute(struct request *request, const void *input, size_t input_size, struct error *err);

struct recipe {
    slot_compute *compute;
    const struct query *query;
    const void *input; /* copied, and compared byte by byte, so it must have no padding */
    size_t input_size;
};

/* Starts zeroed. */
struct slot {
    struct result *shown, *coming;
    bool is_quiet;   /* nobody waits for its jobs, so the screen does not say "working" */
    uint64_t serial; /* changes when the value does; pointers into the old value are then stale */
};

/* The value on show, or NULL. If a job fails, the user is told and the earlier value stays. */
const void *slot_get(struct app *app, struct slot *slot, struct recipe recipe);

/* Whether the value that slot_get() last gave is the one that was asked for. */
static inline bool slot_is_current(const struct slot *slot)
{
    return slot->shown && !slot->coming;
}

bool slot_is_working(const struct slot *slot);
void slot_clear(struct slot *slot);

/* Takes note of the jobs that have ended. False if none has. */
bool slots_collect(struct app *app);
#endif
