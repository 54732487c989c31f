/* feeders.h - on the CPU, the marker of an op's end can come after the collective that reads its result. The op ended
 * before that began, so it hides none of it. */
#ifndef FEEDERS_H
#define FEEDERS_H
#include "model/host.h"
#include "model/spans.h"

struct feeding {
    uint32_t op;
    struct range span;
};

/* Starts zeroed. */
struct feeders {
    struct idmap by_reader, readers; /* one collective for each op that any reads, and the other way round */
    VEC(struct feeding) open;        /* runs whose readers have not started */
};

void feeders_find(struct feeders *feeders, const struct host *host);
/* Takes each run in order of start. True if it keeps this one, to add it to the compute once its end is known. */
bool feeders_take(struct feeders *feeders, uint32_t op, struct range span, struct spans *compute);
void feeders_finish(struct feeders *feeders, struct spans *compute);
#endif
