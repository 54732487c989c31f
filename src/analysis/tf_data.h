/* tf_data.h - each tf.data pipeline as a tree of its iterators, and what holds up its slow calls. */
#ifndef TF_DATA_H
#define TF_DATA_H
#include "analysis/op_tree.h"

/* A call of a pipeline that takes longer than this has waited for something. */
#define SLOW_CALL_PS INT64_C(50000000)

/* A pipeline at depth 0, or an iterator. */
struct iterator_row {
    struct tree_row tree;
    const char *host_name, *name, *long_name;
    int64_t calls, total_ps, self_ps, mean_ps, min_ps, max_ps;
    int64_t slow_calls;      /* of an iterator: those of the pipeline's in which it is the bottleneck */
    int64_t slowest_self_ps; /* in the pipeline's slowest call */
    bool is_async, is_bottleneck;
    const char *bottleneck, *advice;
    const struct host *host;
    const struct track *track; /* with the event, its longest call; NULL in a saved result */
    struct event_ref event;
};

struct pipelines {
    struct iterator_row *rows; /* the pipeline with the slowest call first */
    size_t count;
    const char *verdict, *note;
};

struct pipelines pipelines_compute(struct request *request);

#endif
