/* device_layers.h - the layers in one device's steps. With no steps, all its work counts as one. Call these from a job.
 */
#ifndef DEVICE_LAYERS_H
#define DEVICE_LAYERS_H
#include "analysis/layers/stacks.h"
#include "base/job.h"
#include "model/layer_sums.h"

/* Goes through the steps in a range. Those that it or the capture cuts count only if none is whole. */
struct step_reader {
    const struct host *host;
    const struct process *process;
    struct range within;

    /* Of the step just read. */
    const struct step *step; /* NULL if there are none */
    struct sequence sequence;
    struct stacks stacks; /* searched for only if the ops differ from those of the step before */

    bool too_long; /* some step was left out, as it has more than LONGEST_SEQUENCE ops */
    size_t next;
    bool has_whole_step;
    uint64_t hash;
    struct arena arena;
};

struct step_reader step_reader_open(const struct host *host, const struct process *process, struct range within);
bool step_reader_next(struct step_reader *reader);
void step_reader_close(struct step_reader *reader);

/* A summary has them for the whole capture only, if at all. */
struct layer_sums device_layers(const struct host *host, const struct process *process, struct range within,
                                struct arena *arena, const struct progress *progress);
#endif
