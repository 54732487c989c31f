/* tree.h - the directories with profiles in and below one, in the order in which a user would mean them. */
#ifndef TREE_H
#define TREE_H
#include "base/filter.h"
#include "load/directory.h"

struct tree {
    VEC(struct directory) directories;
    struct omissions strays; /* directories that cannot be opened, and odd files of those with no profile */
};

/* False with errno set if the top cannot be read. If the top is a run of xplanes that the filter matches, the
 * search ends there. The arena owns the result. */
bool tree_search(struct tree *tree, const char *top, struct filter *runs, struct arena *arena,
                 const struct progress *progress);

/* By the times in the names of two directories, as JAX and TensorFlow give them. */
bool were_saved_at_once(const char *path, const char *other);

/* Whether a stray could be a newer run than this directory, or a part of one. */
bool stray_may_be_newer(const struct omission *stray, const struct directory *directory);
#endif
