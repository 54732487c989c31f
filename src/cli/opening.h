/* opening.h - from the options to a run: its hosts' clocks, its baseline, and which hosts keep their events. */
#ifndef OPENING_H
#define OPENING_H
#include "cli/options.h"
#include "model/scope.h"

/* Returns a run for run_free(), or NULL with err set. */
struct run *open_run(const struct options *options, const struct opening *how, struct progress *progress,
                     struct error *err);
uint64_t survey_options(const struct options *options, struct run_list *runs, struct arena *arena,
                        const struct progress *progress);

#endif
