/* inflow.h - bytes that come only in order, from a pipe or a compressed file, for threads that read at any offset.
 *
 * Whichever thread first wants a piece unpacks it, while the others work on theirs. The latest pieces stay in memory.
 * Those that are kept, as a pipe's always are, also go into a spool. The others are forgotten, which costs nothing if
 * nobody wants them again; the first who does has the file unpacked once more, into a spool. */
#ifndef INFLOW_H
#define INFLOW_H
#include "base/error.h"
#include "base/job.h"

struct inflow;

/* The descriptor stays the caller's. The progress is used until the inflow is settled. NULL with err set. */
struct inflow *inflow_open(int fd, bool keeps, struct progress *progress, struct error *err);
/* One whose bytes are appended instead, and can be read once it is finished. */
struct inflow *inflow_start(struct error *err);
bool inflow_append(struct inflow *inflow, const void *bytes, size_t size, struct error *err);
bool inflow_finish(struct inflow *inflow, struct error *err);

/* Each share is freed like the first. */
struct inflow *inflow_share(struct inflow *inflow);
void inflow_free(struct inflow *inflow);

/* How far behind the furthest byte that was read the bytes are still in memory. */
size_t inflow_look_back(void);

/* Gives all the bytes, unless they end first. The descriptor is of the same file, in case it must be unpacked again. */
bool inflow_read(struct inflow *inflow, int fd, uint64_t offset, void *out, size_t size, size_t *got);

/* Goes on to the end, or to a failure. */
uint64_t inflow_size(struct inflow *inflow);
/* The same, and then gives up the memory. */
void inflow_settle(struct inflow *inflow);
/* Puts all the bytes into a spool, on all cores, and settles. */
void inflow_keep(struct inflow *inflow, int fd);

/* False if anything has failed so far. */
bool inflow_check(struct inflow *inflow, struct error *err);

/* These are for one that is settled. If it is damaged after some sound bytes, the first accepts those as all. */
bool inflow_salvage(struct inflow *inflow);
bool inflow_is_cut_off(struct inflow *inflow);
#endif
