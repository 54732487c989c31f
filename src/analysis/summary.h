/* summary.h - a host reduced to the results from which a run's ops, kernels, steps, collectives and stragglers are
 * merged. Each analysis asks here for what it would otherwise make of a host's events. */
#ifndef SUMMARY_H
#define SUMMARY_H
#include "analysis/device/collective_runs.h"
#include "analysis/device/op_times.h"
#include "analysis/steps/gaps.h"
#include "analysis/trace/steps.h"
#include "base/wire_out.h"
#include "proto/summary.pb-c.h"

/* The caller frees the items. */
struct wire_out summary_write(const struct host *host, const struct progress *progress);

static inline const Summary__Process *summary_process(const struct host *host, const struct process *process)
{
    return host->summary->processes[process->locator];
}

void summary_op_times(struct device_times *device);
void summary_steps(const struct host *host, struct steps *steps, struct arena *arena);
/* The rows are one device's, in the order of its steps. */
void summary_step_parts(struct step_row *rows, size_t count);
/* Each run's collective is the index of its op. */
void summary_collective_runs(const struct host *host, const struct process *process, struct collective_runs *runs);
void summary_causes(const struct host *host, struct causes *causes);

#endif
