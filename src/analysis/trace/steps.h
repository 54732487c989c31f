/* steps.h - a host's steps, in order of time: from its markers, or else from programs that repeat. Times are on the
 * host's own clock. */
#ifndef STEPS_H
#define STEPS_H
#include "analysis/trace/program_runs.h"
#include "names/scopes.h"

struct step_place {
    struct range work;   /* from the step's first event on the device to its last; NO_TIME if it has none */
    struct range window; /* until the next step starts there; NO_TIME on a device that no step reaches */
};

struct step {
    const char *name, *title; /* "train 7" and "train" */
    const char *programs;     /* the main ones that it runs, joined by " + " */
    int64_t number;
    bool inferred, partial;
    struct range marker; /* on the host; or NO_TIME */
    uint64_t program_set;
    struct step_place *on; /* by device */
};

struct steps {
    VEC(struct step) all;
    VEC(const struct process *) devices; /* those that run ops; with none, the host's own process */
};

/* Built when first asked for, so call this from a job. */
const struct steps *host_steps(const struct host *host);

/* What to add to the numbers of this host's steps to get the run's. Inferred steps are matched by time. */
int64_t step_shift(const struct run *run, const struct host *host);

/* The first of that number, since train and eval steps may share one; or NULL. */
const struct step *step_numbered(const struct run *run, const struct host *host, int64_t number);
/* On one device, or on all if the process is NULL or none of them. */
struct range step_window(const struct steps *steps, const struct step *step, const struct process *process);

/* The rest is shared with inferred_steps.c. */
struct step *steps_add(struct steps *steps, const char *title, int64_t number, struct arena *arena);
void infer_steps(const struct host *host, struct steps *steps, struct arena *arena);
/* "jit_f" of "jit_f(12)". */
const char *program_stem(const char *program, struct arena *arena);

#endif
