/* replay.h - when each node of a graph would be, had some of its times been other; and the chain that decides a step's
 * length then. With no speedups, all is as it was measured. */
#ifndef REPLAY_H
#define REPLAY_H
#include "analysis/path/scales.h"
#include "analysis/path/step_graph.h"

struct replay {
    const struct step_graph *steps;
    struct scale *scales; /* by doing */
    int64_t *shifts_ps;   /* by node: how much later it is than it was */
    bool drops_syncs;
};

/* The speedups may be NULL. End with replay_free(). */
struct replay replay_run(const struct step_graph *steps, struct speedups *speedups);
/* The same for scales of the caller's, which it takes over. */
struct replay replay_scaled(const struct step_graph *steps, struct scale *scales);
void replay_free(struct replay *replay);

/* That of the device on which it is longest. */
int64_t replay_step_ps(const struct replay *replay, const struct graphed_step *step);

struct median_step {
    const struct graphed_step *step; /* NULL if the graph has none of the kind */
    int64_t length_ps, count;
};

/* Of the steps that count in a kind's figures. */
struct median_step replay_median(const struct replay *replay, const char *kind);

struct path_stretch {
    const struct doing *doing;
    enum path_kind kind;
    const struct host *host;
    const struct track *track; /* NULL if it leads from one to another */
    int64_t until_ps;          /* as it was measured, on its host's clock */
    int64_t length_ps;
};

static inline struct range stretch_span(const struct path_stretch *stretch)
{
    return (struct range){stretch->until_ps - stretch->length_ps, stretch->until_ps};
}

struct path {
    VEC(struct path_stretch) stretches; /* in order; they add up to the step */
    int64_t start_ps;                   /* on the run's clock */
};

/* The caller frees the stretches. */
struct path replay_path(const struct replay *replay, const struct graphed_step *step);
#endif
