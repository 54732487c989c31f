/* export_summary.h - a host reduced to the results from which a run's ops, kernels, steps, collectives and stragglers
 * are merged. proto/summary.proto lists the columns of its tables. */
#ifndef EXPORT_SUMMARY_H
#define EXPORT_SUMMARY_H
#include "base/wire_out.h"
#include "model/host.h"

/* The caller frees the items. What only a report of ops will read has no layers. */
struct wire_out summary_write(const struct host *host, enum needs needs, const struct progress *progress);

#endif
