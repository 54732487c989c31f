/* ranks.h - which of a job's ranks a run lacks. */
#ifndef RANKS_H
#define RANKS_H
#include "model/host.h"

/* A host's name ends in its rank, and keeps it in a summary or an export. UNKNOWN if it has none. */
int64_t rank_of_host(const struct host *host);

/* Adds a diagnostic if some are missing: a warning if they seem lost, and a note if they seem left out by choice, as
 * they are if the user named each file. The world size may be UNKNOWN. */
void check_ranks(struct run *run, int64_t world_size, bool are_named);
#endif
