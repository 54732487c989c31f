/* sequence.h - a device's work in the order of its launches, as what each op does and not what it is called. */
#ifndef SEQUENCE_H
#define SEQUENCE_H
#include "model/host.h"
#include "model/layer_sums.h"

struct likeness likeness_of(const char *name, const struct op *op, bool is_kernel);

/* What the events of one label have in common. */
struct deed {
    struct likeness is;
    bool is_backward;
    const char *name;
    const struct op *op;
    const char *layer; /* the numbered scope that it stands in, or NULL; equal names are one pointer */
};

struct item {
    const struct deed *does;
    const struct track *track;
    struct range span;
    int64_t time_ps; /* on the device's clock */
    int64_t launch_ps;
    uint32_t turn; /* as it was read */
};

struct sequence {
    struct item *items;
    size_t count, capacity;
    bool of_kernels, of_threads;
};

/* More work than this is no step of a model, but a long capture that has none. It bounds the search's memory. */
enum { LONGEST_SEQUENCE = 1 << 18 };

/* Replaces the items by the ops that start in the range. False if there are too many. Call it from a job. */
bool sequence_read(struct sequence *sequence, const struct host *host, const struct process *process,
                   struct range within);
#endif
