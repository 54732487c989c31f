/* calls.h - what a host's event is doing, going by its name. */
#ifndef NAMES_CALLS_H
#define NAMES_CALLS_H
#include <stdio.h>

#include "base/filter.h"
#include "model/host.h"

/* The first that matches applies. */
enum activity {
    ACTIVITY_COMPILE,
    ACTIVITY_INPUT,  /* TensorFlow's own wait for its input */
    ACTIVITY_LOADER, /* named like a data loader, so only inferred to be input */
    ACTIVITY_WAIT,   /* for the device, so it is not what holds the device up */
    ACTIVITY_LAUNCH,
    ACTIVITY_WRAPPER, /* says nothing of what goes on inside it */
    ACTIVITY_OTHER,
    ACTIVITY_COUNT
};

/* Remembers its answer for each label. One thread uses it at a time. */
struct classifier {
    const struct host *host;
    struct filter built_in[ACTIVITY_OTHER], hinted[ACTIVITY_OTHER];
    uint8_t *answers; /* 1 + the activity */
};

struct classifier classifier_open(const struct host *host);
enum activity classify_label(struct classifier *classifier, uint32_t label);
void classifier_close(struct classifier *classifier);

static inline enum activity classify(struct classifier *classifier, uint32_t label)
{
    return classifier->answers[label] ? (enum activity)(classifier->answers[label] - 1)
                                      : classify_label(classifier, label);
}

/* The threads on which tf.data works ahead of the step. */
bool is_pipeline_thread(const struct track *track);

void patterns_print(FILE *out);

enum caller { CALLER_TENSORFLOW, CALLER_JAX, CALLER_PYTORCH, CALLER_NONE };

/* Whose compiled function an event calls, and that function's name. TensorFlow's calls have a tag instead. */
enum caller compiled_function_in(const char *name, struct slice *function);

/* Whose op it is, going by its program, its provenance and its category. */
enum caller op_caller(const struct op *op);
/* The same of the first of these ops that tells. */
enum caller ops_caller(const struct op *ops, size_t count);

enum driver_call { DRIVER_NONE, DRIVER_ALLOCATES, DRIVER_LOADS, DRIVER_COPIES, DRIVER_LAUNCHES };

enum driver_call driver_call_of(const char *name);
/* It replays a CUDA or HIP graph. */
bool call_launches_graph(const char *name);
/* It writes a model's state. jax.checkpoint and torch.utils.checkpoint, which recompute, do not. */
bool call_saves_checkpoint(const char *name);
/* Python's tracers have no file for it. */
bool call_is_built_in(const char *name);
/* "next_batch" of "$train.py:88 next_batch" and of "train.py(88): next_batch". */
const char *call_short_name(const char *name);
/* The name less what PyTorch adds after a "#": "enumerate(DataLoader)". */
struct slice call_without_detail(const char *name);

#endif
