/* finder.h - what the rules of the findings share. A budget starts as the parts of the mean step. Each rule takes its
 * claim out of it, so none can be made twice. */
#ifndef FINDER_H
#define FINDER_H
#include "analysis/findings/findings.h"
#include "analysis/ops/op_table.h"
#include "analysis/steps/step_table.h"

enum { LONGEST_NAME = 60 };

struct budget {
    double parts_ps[STEP_PARTS], after_sync_ps[STEP_PARTS];
    double to_device_ps, untraced_ps, copies_ps, whole_ps, rows;
};

struct finder {
    struct request *request;
    const struct step_table *steps;
    bool counts_partial;
    struct budget left;
    VEC(struct finding) found;
};

/* Over all hosts if it is NULL. */
struct budget finder_mean_step(const struct finder *in, const struct host *host);
/* Returns what it got, which is at most what is left of the part. */
double finder_take(struct finder *in, enum step_part part, double wanted_ps);
bool finder_matters(const struct finder *in, double time_ps);
/* For the device's waits for the host, of which the shortest may be the tracer's own cost. */
bool finder_wait_matters(const struct finder *in, double time_ps);
/* The result is valid until the next is added. */
struct finding *finder_add(struct finder *in, const char *kind, double time_ps, const char *pane, const char *message);

/* The rules, in the order in which they claim. */
void find_straggler(struct finder *in);
void find_waits(struct finder *in);
void find_syncs(struct finder *in);
void find_collectives(struct finder *in);
void find_stalls(struct finder *in);
void find_outliers(struct finder *in);
void find_wasteful_ops(struct finder *in, const struct op_table *table);

#endif
