/* tf_data.h - each tf.data pipeline as a tree of its iterators, and what holds up its slow calls. */
#ifndef TF_DATA_H
#define TF_DATA_H
#include "analysis/ops/op_tree.h"

/* A call of a pipeline that takes longer than this has waited for something. */
#define SLOW_CALL_PS INT64_C(50000000)

struct pipelines {
    struct iterator_row *rows; /* the pipeline with the slowest call first */
    size_t count;
    const char *verdict, *note;
};

struct pipelines pipelines_compute(struct request *request);

#endif
