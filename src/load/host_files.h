/* host_files.h - which files make one host, and reading them into it. */
#ifndef HOST_FILES_H
#define HOST_FILES_H
#include "load/found.h"
#include "load/load_request.h"

struct host_files {
    VEC(const char *) paths;   /* the one with its events first, if there is one */
    VEC(const char *) parts;   /* the files that hold its events together, if they are parts of one trace */
    struct host *host;         /* NULL if none of them opened */
    VEC(struct host *) joined; /* of other processes, whose traces follow in the same file */
    VEC(const char *) problems;
    struct arena arena;
};

struct file_groups {
    VEC(struct host_files) all;
};

/* Each file of events is a host, or a part of one. A saved result joins the one that it is named after, or else the
 * only one there is. */
struct file_groups group_files(const struct found_files *files);
void host_files_read(struct host_files *files, const struct load_request *request, struct progress *progress);
/* Leaves the hosts. */
void file_groups_free(struct file_groups *groups);

#endif
