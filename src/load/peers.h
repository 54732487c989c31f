/* peers.h - the rest of a run whose machines each saved to a directory of their own. */
#ifndef PEERS_H
#define PEERS_H
#include "load/tree.h"

struct peer {
    const struct directory *directory;
    struct capture capture;
    struct omissions omissions;
};

struct peers {
    VEC(struct peer) all;
    const char *common_path; /* above them and the chosen directory; NULL if there are none */
};

/* The captures elsewhere in the tree that are of the same run as this one. Their paths match the filter, and differ
 * from the directory's in one part. The arena owns the result. */
struct peers peers_of(const struct directory *directory, const struct capture *capture, const struct tree *tree,
                      struct filter *runs, struct arena *arena);
#endif
