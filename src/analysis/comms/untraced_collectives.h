/* untraced_collectives.h - the collectives of a host that has no events: those in a saved table of ops, which have
 * times but no waits, and those in a dump's programs, which have only sizes and groups. */
#ifndef UNTRACED_COLLECTIVES_H
#define UNTRACED_COLLECTIVES_H
#include "model/host.h"

struct collective_rows {
    VEC(struct collective_row) all;
};

/* A row that has not run yet. */
struct collective_row collective_row_of(const struct host *host, const struct op *op,
                                        const struct collective_facts *facts);

/* The caller frees the items. */
struct collective_rows untraced_collectives(const struct host *host, struct arena *arena,
                                            const struct progress *progress);
#endif
