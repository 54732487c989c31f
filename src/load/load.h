/* load.h - opens what the user named, as one run. */
#ifndef LOAD_H
#define LOAD_H
#include "load/load_request.h"

/* Returns a run for run_free(), or NULL with err set. If only some files fail, the run's diagnostics name them. */
struct run *run_load(const struct load_request *request, struct progress *progress, struct error *err);

/* Returns a number that changes when the files that run_load() would open do. Unless `runs` is NULL, adds every run
 * below the paths to it, which costs more. */
uint64_t survey_runs(const struct load_request *request, struct run_list *runs, struct arena *arena,
                     const struct progress *progress);
#endif
