/* step_graph.h - the graph of consecutive steps on all hosts that have events, and the nodes at which each step starts
 * and ends on each device. With no steps, the scope's range is one. */
#ifndef STEP_GRAPH_H
#define STEP_GRAPH_H
#include "analysis/path/graph.h"
#include "analysis/steps/step_table.h"
#include "base/text.h"

/* A graph takes about 100 bytes an event. */
enum { MOST_GRAPHED_EVENTS = 2500000 };

struct graphed_row {
    const struct host *host;
    struct range window; /* on its host's clock */
    uint32_t start, end; /* nodes */
};

struct graphed_step {
    const struct run_step *step; /* NULL for the range that stands for one */
    const char *kind;
    uint32_t first_row, end_row;
    bool counts; /* in its kind's figures */
};

struct step_graph {
    struct graph graph;
    VEC(struct graphed_step) steps;
    VEC(struct graphed_row) rows;
    VEC(const char *) kinds; /* of the steps that count; the one that takes most time first */
    bool is_sample;          /* the scope has more steps */
    const char *note;        /* why it has no steps, or what its user should know; or NULL */
};

/* Of the steps in scope, or of as many as have about that many events, and at least one. Those are around the moment;
 * if it is UNKNOWN, around the middle step of the main kind. End with step_graph_free(). */
struct step_graph step_graph_build(struct request *request, int64_t most_events, int64_t around_ps);
void step_graph_free(struct step_graph *steps);

static inline bool graphed_step_counts(const struct graphed_step *step, const char *kind)
{
    return step->counts && equals(step->kind, kind);
}

/* The events in a step, on average; 0 if there are none to make a graph of. It takes a few searches. */
int64_t events_per_step(struct request *request);
#endif
