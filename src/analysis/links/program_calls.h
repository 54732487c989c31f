/* program_calls.h - the host's calls that each launch one run of a program on a GPU. A stream does not mark where a run
 * starts, so only these tell for sure. */
#ifndef PROGRAM_CALLS_H
#define PROGRAM_CALLS_H
#include "model/host.h"

struct kernel_launch {
    uint32_t track; /* NONE if the capture has no launch */
    int64_t at_ps;
};

struct kernel_launch kernel_launch(const struct host *host, const struct track *stream, struct event_ref ref);

/* These build what they need when first asked, so call them from a job. */
bool has_program_calls(const struct host *host);
/* Whether one call holds both launches, which may be the same. */
bool launched_together(const struct host *host, struct kernel_launch earlier, struct kernel_launch later);

#endif
