/* host_builder.h - how a reader fills a host. Events go through a track_builder; all else goes through these. Each
 * interns the name that it is given, so that may be in a passing buffer; other texts must last as long as the host.
 * Those that return a number return the new index. One thread at a time, and none after host_finish(). */
#ifndef HOST_BUILDER_H
#define HOST_BUILDER_H
#include "model/host.h"

/* Start from process_blank(). */
uint32_t host_add_process(struct host *host, struct process process);
/* Its process must be there, and its track_builder finished. */
void host_add_track(struct host *host, struct track track);
/* Its op must be there, or be NONE. */
uint32_t host_add_label(struct host *host, struct label label);
/* Start from op_blank(). All of its texts are interned. */
uint32_t host_add_op(struct host *host, struct op op);
/* For an op whose texts are the host's already: an xplane may have a million, each with a long expression. */
uint32_t host_add_interned_op(struct host *host, const struct op *op);
void host_add_program(struct host *host, struct program program);
/* In any order. Its name is that of its allocator. */
void host_add_snapshot(struct host *host, struct snapshot snapshot);

/* The loader's last calls. The second classifies the ops, puts processes and tracks in order, and settles which of
 * them run the ops. */
bool host_check_limits(const struct host *host, struct error *err);
void host_finish(struct host *host);

#endif
