/* critical_path.h - the chain that decides each step's length: stretch by stretch, and rolled up. */
#ifndef CRITICAL_PATH_H
#define CRITICAL_PATH_H
#include "analysis/path/replay.h"

extern const char *const path_kind_names[PATH_KINDS];

struct path_row {
    const char *host_name, *kind, *op_class, *name, *op_name, *track_name;
    int64_t step, start_ps, duration_ps; /* on the clock of the host on which the step is longest */
    const struct host *host;
    const struct track *track; /* or NULL */
    const struct op *op;       /* or NULL */
    struct range span;         /* on its own host's clock */
    bool names_event;
};

struct path_table {
    struct path_row *rows; /* by step, then in order */
    size_t count;
    const char *headline, *note;
};

struct path_table critical_path_compute(struct request *request);

/* A kind; under it a class of ops, or what the host is busy with; under that an op or a call. */
struct path_node {
    struct tree_row tree;
    const char *name;
    int64_t step_ps; /* the mean */
    double share;
    int64_t count;       /* of stretches, in all steps */
    const char *speedup; /* the pattern that stands for it; NULL if there is none */
    const struct host *host;
    const struct op *op;
    const char *event_name;
    struct range longest; /* on that host's clock */
};

struct path_tree {
    struct path_node *rows;
    size_t count;
    const char *headline, *note;
};

/* Over the whole steps in scope. */
struct path_tree path_tree_compute(struct request *request);

/* The op's, or else the event's. */
const char *stretch_name(const struct path_stretch *stretch);
/* A sentence on how far a path can be trusted. */
const char *path_trust(const struct graph *graph, double unexplained_share, struct arena *arena);
#endif
