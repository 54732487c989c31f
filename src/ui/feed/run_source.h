/* run_source.h - how the viewer gets runs, since it knows no reader. */
#ifndef RUN_SOURCE_H
#define RUN_SOURCE_H
#include "model/host.h"

struct run_source {
    struct run *(*load)(const void *what, const struct opening *how, struct progress *progress, struct error *err);
    /* The same, without the baseline that the command may name. */
    struct run *(*load_alone)(const void *what, const struct opening *how, struct progress *progress,
                              struct error *err);
    /* Lists the runs unless `runs` is NULL, and returns a number that changes when the one that would open does. */
    uint64_t (*survey)(const void *what, struct run_list *runs, struct arena *arena, const struct progress *progress);
    const void *what;
};
#endif
