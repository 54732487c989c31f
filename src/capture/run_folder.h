/* run_folder.h - a new run's directory, LOGDIR/plugins/profile/NAME, as XProf lays it out. Every name in it is ours. */
#ifndef RUN_FOLDER_H
#define RUN_FOLDER_H
#include "capture/address.h"

/* Starts zeroed. */
struct run_folder {
    const char *name, *path;
    const char *absolute_parent;
    VEC(const char *) made; /* the directories that were not there before, from the top down */
    VEC(const char *) files;
    struct arena arena;
};

bool run_folder_make(struct run_folder *folder, const char *logdir, struct error *err);

/* Where a job's profile belongs, and the hidden name that it has until it is whole. */
const char *run_folder_file(struct run_folder *folder, const struct address *address);
const char *run_folder_draft(struct run_folder *folder, const struct address *address);

/* Removes the listed files, and then the directories that it made, if they are empty. */
void run_folder_remove(struct run_folder *folder);
void run_folder_free(struct run_folder *folder);
#endif
