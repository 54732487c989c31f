/* op_runs.h - what one run of an op is. On a core or a thread it is an event. On a stream, adjacent kernels of one op
 * are a stretch, which holds as many runs as its rarest kernel has events, unless the file marks where runs start. */
#ifndef OP_RUNS_H
#define OP_RUNS_H
#include "model/host.h"
#include "model/walk.h"

enum { MOST_KERNELS_TOLD_APART = 64 };

/* Starts zeroed. It is empty while it has no kinds. */
struct stretch {
    uint32_t op;
    struct tag scope_range; /* of its first kernel; zero if that has none */
    size_t kinds;
    struct {
        const char *name;
        int64_t count;
    } kernels[MOST_KERNELS_TOLD_APART];
};

/* Adds the stream's next kernel, unless that starts another stretch. An empty stretch takes any. */
bool stretch_take(struct stretch *stretch, const struct walk_step *kernel);
int64_t stretch_runs(const struct stretch *stretch);

struct op_run {
    uint32_t op;
    struct event_ref first;
    struct range span;
    int64_t busy_ps; /* on the device's clock */
    /* The file may mark a run whose kernels are not adjacent. It then comes in pieces, which share an id that no other
     * run of their host has. Otherwise UNKNOWN. */
    int64_t id;
};

struct op_runs {
    struct walk walk;
    const bool *skipped;
    struct stretch stretch;
    VEC(struct walk_step) kernels; /* of the stretch */
    size_t given;                  /* of those */
    int64_t run, run_count;        /* of the stretch */
    int64_t seen[MOST_KERNELS_TOLD_APART];
};

/* The runs of a stored track in order of start, made of the events that touch the range. `skipped` is by label; it is
 * NULL, or leaves out whole ops and all that is no op. End with op_runs_close(). */
void op_runs_open(struct op_runs *runs, const struct host *host, const struct track *track, struct range within,
                  const bool *skipped);
bool op_runs_next(struct op_runs *runs, struct op_run *run);
void op_runs_close(struct op_runs *runs);
#endif
