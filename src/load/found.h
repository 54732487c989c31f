/* found.h - the files that a search found, and those of them that are not read. */
#ifndef FOUND_H
#define FOUND_H
#include <sys/stat.h>

#include "load/common/reader.h"

struct found_file {
    const char *path;
    const struct reader *reader; /* by its name or its start; may be NULL */
    enum rank kind;              /* its reader's */
    struct stat status;
    const char *whole; /* the files with the same text here are the parts of one host; or NULL */
};

struct found_files {
    VEC(struct found_file) all;
};

enum omission_cause {
    OMITTED_UNFINISHED,
    OMITTED_CLOSED,
    OMITTED_CLOSED_ASIDE,
    OMITTED_ODD_NAME,
    OMITTED_OTHER_KIND,
    OMITTED_NOT_EXPORTED,
    OMITTED_PEER_NOT_EXPORTED,
    OMITTED_MEMORY,
    OMITTED_EXPORT,
    OMITTED_REPEAT,
    OMITTED_EARLIER,
    OMITTED_COPY,
    OMITTED_COUNT
};

struct omission {
    const char *path;
    enum omission_cause cause;
};

struct omissions {
    VEC(struct omission) all;
};

/* Sets its reader and its kind, for which it may be opened. */
void identify_file(struct found_file *file);
int files_by_path(const void *left, const void *right);

/* Follows "since". */
const char *omission_reason(enum omission_cause cause);
void omit(struct omissions *omissions, const char *path, enum omission_cause cause);
void omissions_add(struct omissions *to, const struct omissions *from);
/* Adds a diagnostic for each cause, which names the files. */
void omissions_report(const struct omissions *omissions, struct run *run);

/* Their size, latest time and fingerprint, and how many hosts their names suggest. */
struct run_entry describe_files(const char *path, const struct found_files *files);
#endif
