/* find.h - from a path that the user gave to its runs, and to the files of one. The nth of several captures in one
 * directory has the path DIRECTORY#n, and a run that goes on in the directories of the next seconds DIRECTORY+. */
#ifndef FIND_H
#define FIND_H
#include "base/error.h"
#include "base/filter.h"
#include "load/found.h"

struct found {
    struct found_files files;
    struct omissions omissions;
    const char *name;          /* the path of the run, or of the file */
    size_t other_runs;         /* in other directories */
    size_t captures;           /* in its own */
    const char *other_capture; /* a file of one of those; or NULL */
    int64_t world_size;        /* or UNKNOWN */
    bool has_directory;
};

/* Adds a file as it is. For a directory, adds the files of its newest run that the filter matches. */
bool find_files(const char *path, struct filter *runs, struct found *found, struct arena *arena,
                const struct progress *progress, struct error *err);

/* Adds the runs in and below a directory, newest first; a file is a run of its own. */
void find_runs(const char *path, struct run_list *list, struct arena *arena, const struct progress *progress);

/* Changes when what find_files() would add does, and costs less. Sets `modified` to its latest time in a directory. */
uint64_t find_fingerprint(const char *path, struct filter *runs, int64_t *modified, const struct progress *progress);
#endif
