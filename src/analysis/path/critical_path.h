/* critical_path.h - the chain that decides each step's length: stretch by stretch. */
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
    bool is_sample;
    const char *headline, *note;
};

/* Of the steps that step_graph_build() chooses. */
struct path_table critical_path_compute(struct request *request, int64_t most_events, int64_t around_ps);

/* The op's, or else the event's. */
const char *stretch_name(const struct path_stretch *stretch);
/* Of work, else NULL. A kernel's name takes long to read, so `known`, which starts zeroed, keeps the answers by doing.
 */
const char *doing_class(const struct graph *graph, const struct doing *doing, const char **known);
/* "The path is 70% compute, 30% host.", and path_trust(); NULL if it has no length. */
const char *path_headline(const struct graph *graph, const double kinds_ps[PATH_KINDS], struct arena *arena);
/* A sentence on how far a path can be trusted. */
const char *path_trust(const struct graph *graph, double unexplained_share, struct arena *arena);
#endif
