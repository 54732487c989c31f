/* traits.h - what kinds of thing a run holds, so which questions it can answer. */
#ifndef TRAITS_H
#define TRAITS_H
#include "names/calls.h"

enum run_trait {
    RUN_EVENTS = 1 << 0,
    RUN_TIMES = 1 << 1, /* of events, or of the steps or ops that stand for them */
    RUN_OPS = 1 << 2,
    RUN_COSTS = 1 << 3,
    RUN_SOURCES = 1 << 4, /* lines of code, of ops or of buffers */
    RUN_STACKS = 1 << 5,
    RUN_KERNELS = 1 << 6,
    RUN_DEVICE = 1 << 7,
    RUN_MANY_DEVICES = 1 << 8,
    RUN_MANY_HOSTS = 1 << 9,
    RUN_COLLECTIVES = 1 << 10,
    RUN_PROGRAMS = 1 << 11,
    RUN_FUNCTIONS = 1 << 12, /* that are compiled */
    RUN_PIPELINES = 1 << 13, /* of tf.data */
    RUN_SERVING = 1 << 14,
    RUN_COUNTERS = 1 << 15,
    RUN_PLAN = 1 << 16,
    RUN_SNAPSHOTS = 1 << 17,
    RUN_MEMORY = 1 << 18, /* a plan or snapshots */
    RUN_SEGMENTS = 1 << 19,
    RUN_FAILURES = 1 << 20,
    RUN_BASELINE = 1 << 21,
    RUN_PYTORCH = 1 << 22,
};

/* Reads no event, but every label and op: call it from a job. A trait says that a result may have rows. */
unsigned run_traits(const struct run *run);

/* Whose run it is, going by a sample of its ops or by its allocators. */
enum caller run_caller(const struct run *run);
#endif
