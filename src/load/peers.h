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

/* By their paths alone, which differ only in the numbers of one part. */
bool may_be_peers(const struct directory *directory, const struct directory *other);

/* The captures elsewhere in the tree that are of the same run as one of this directory's. Their paths match the
 * filter. The arena owns the result. */
struct peers peers_of(const struct directory *directory, struct captures captures, size_t index,
                      const struct tree *tree, struct filter *runs, struct arena *arena);
#endif
