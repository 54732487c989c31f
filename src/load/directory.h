/* directory.h - the profiles in one directory, with those of the directories in it that are named for a rank. */
#ifndef DIRECTORY_H
#define DIRECTORY_H
#include "load/captures.h"

struct directory {
    struct run_entry entry; /* of all its captures together */
    enum rank kind;         /* the best that it has */
    bool has_only_exports;
    struct found_files files; /* the best kind first, and of those the newest */
    struct omissions omissions;
};

struct paths {
    VEC(const char *) all;
};

/* Lists it, and opens few of its files, so that a search may pass thousands. Adds the directories in it to `below`.
 * False with errno set. The arena owns the result. */
bool directory_list(struct directory *directory, const char *path, struct paths *below, struct arena *arena);

/* Takes in the files of another, if both have xplanes and no host is in both. */
bool directory_absorb(struct directory *directory, const struct directory *other, struct arena *arena);

/* Looks into its files, and adds those that belong to no capture to the omissions. */
struct captures directory_captures(const struct directory *directory, struct omissions *omissions, struct arena *arena);
#endif
