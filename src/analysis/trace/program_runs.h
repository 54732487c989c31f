/* program_runs.h - each run of a compiled program on one device, in order of start. */
#ifndef PROGRAM_RUNS_H
#define PROGRAM_RUNS_H
#include "model/host.h"

struct program_run {
    const char *program;
    struct range span;
};

struct program_runs {
    VEC(struct program_run) all;
};

/* The caller frees the items. May build a derived track, so call it from a job. */
struct program_runs program_runs_on(const struct host *host, const struct process *process);

#endif
