/* completeness.h - whether a run is all that was captured. */
#ifndef COMPLETENESS_H
#define COMPLETENESS_H
#include "model/host.h"

/* NULL if nothing is known to be missing. Else the first cause, as a sentence that names the file or the ranks: a file
 * or directory was not read, a file is cut off, or ranks are missing. Ranks that seem left out by choice, as when
 * only the first is profiled, are no cause. The run owns the text. */
const char *run_why_incomplete(const struct run *run);
/* The same, but for missing ranks. */
const char *run_why_damaged(const struct run *run);
bool host_is_damaged(const struct host *host);

/* Whether its work ran on a device that we do not understand, so that nothing says where its time goes. */
bool host_has_unknown_work(const struct host *host);

/* Whether it is a note on files that were left out by design, which the user must see as if it were a warning. */
bool tells_of_other_files(const struct diagnostic *diagnostic);
#endif
