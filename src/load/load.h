/* load.h - opens what the user named, as one run. */
#ifndef LOAD_H
#define LOAD_H
#include "base/wire_out.h"
#include "model/host.h"

/* Stands among the paths for the profile that is built in. */
#define DEMO_PATH "--demo"

struct load_request {
    const char *const *paths;
    size_t path_count;
    const char *run_pattern;
    struct hints hints;
    const void *demo;
    size_t demo_size;

    /* With many hosts, all but the held ones are reduced by this as they are read. It may be NULL. */
    struct wire_out (*summarise)(const struct host *host, const struct progress *progress);
    const char *held;
    const struct run *earlier;
    enum needs needs;
    bool copies;
};

/* Returns a run for run_free(), or NULL with err set. If only some files fail, the run's diagnostics name them. */
struct run *run_load(const struct load_request *request, struct progress *progress, struct error *err);

/* Adds every run below the paths. Returns a number that changes when the files that run_load() would open do. */
uint64_t survey_runs(const struct load_request *request, struct run_list *runs, struct arena *arena,
                     const struct progress *progress);
#endif
