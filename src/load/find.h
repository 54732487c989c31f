/* find.h - from a path that the user gave to its runs, and to the files of one. */
#ifndef FIND_H
#define FIND_H
#include "base/error.h"
#include "base/filter.h"
#include "model/host.h"

struct found {
    VEC(const char *) files;
    const char *name;  /* of the run's directory, or of the file */
    size_t other_runs; /* that were passed over */
};

/* Adds a file as it is. For a directory, adds the files of its newest run whose path the filter matches. */
bool find_files(const char *path, struct filter *runs, struct found *found, struct arena *arena,
                const struct progress *progress, struct error *err);

/* Adds the runs in and below a directory that the filter matches, newest first; a file is a run of its own. */
void find_runs(const char *path, struct filter *runs, struct run_list *list, struct arena *arena,
               const struct progress *progress);

#endif
