/* finder.h - what the rules of the findings share. A budget starts as the parts of the mean step. Each rule takes its
 * claim out of it, so none can be made twice. */
#ifndef FINDER_H
#define FINDER_H
#include "analysis/findings/finding.h"
#include "analysis/ops/op_table.h"
#include "analysis/steps/usual_cause.h"
#include "names/calls.h"

#define SMALLEST_SHARE 0.05

enum { LONGEST_NAME = 60 };

struct budget {
    double parts_ps[STEP_PARTS], after_sync_ps[STEP_PARTS], short_gaps_ps[STEP_PARTS];
    double to_device_ps, untraced_ps, short_gaps, whole_ps, rows;
};

struct finder {
    struct request *request;
    const struct step_table *steps; /* with no kinds if there are none, and the whole capture stands for one */
    const struct op_table *ops;
    bool counts_partial;
    enum caller framework;
    struct budget mean, left;
    struct usual_causes causes; /* kept by finder_causes() */
    bool has_causes;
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

/* "13% of a step", or of the capture. */
const char *finder_share(const struct finder *in, double time_ps);
/* A long name is cut between two words, and ends in an ellipsis. */
const char *name_in_sentence(struct slice name, struct arena *arena);
/* "fusion.3 (model.py:88)" */
const char *finder_op_name(const struct finder *in, const struct op *op);
void finder_point_at(const struct finder *in, struct finding *finding, const struct op_row *row);
/* Turns an op's self time into its time in the mean step, so that all the ops of a part fill that part. */
double finder_op_scale(const struct finder *in, enum step_part part);

/* Whether most of the time of the copies to the device is in those from pageable memory. */
bool copies_are_pageable(const struct finder *in);

/* replay_cures.c */
struct savings {
    VEC(struct saving) all;
};

struct remedy usual_remedy(const char *kind);
/* The arena takes the savings. */
struct remedy remedy_in_ops(struct savings savings, enum step_part part, struct arena *arena);
/* Lowers each claim to what its remedy saves, and drops those that then do not matter. */
void replay_cures(struct finder *finder);

/* The rules, in the order in which they claim. */
void find_straggler(struct finder *in);
void find_input(struct finder *in);
void find_compiles(struct finder *in);
void find_checkpoints(struct finder *in);
void find_syncs(struct finder *in);
void find_collectives(struct finder *in);
void find_offload(struct finder *in);
void find_donation(struct finder *in);
void find_copies(struct finder *in);
void find_dispatch(struct finder *in);
void find_stalls(struct finder *in);
void find_outliers(struct finder *in);
bool find_precision(struct finder *in);
void find_wasteful_ops(struct finder *in, bool spares_fp32);
void find_unexplained(struct finder *in);
void find_undonated_state(struct finder *in);

#endif
