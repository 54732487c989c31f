/* gate.h - diff --fail-over and --fail-memory-over. A gate passes only runs that it could judge. */
#ifndef GATE_H
#define GATE_H
#include "analysis/diff/diff.h"
#include "cli/options.h"

/* Fails with ERROR_REGRESSION if a figure grew past its limit, and with ERROR_IO if a run is incomplete or there is
 * nothing to compare. diff is the request's, or NULL if that is yet to be computed. */
bool gates_pass(const struct options *options, struct request *request, const struct diff *diff, struct error *err);

#endif
