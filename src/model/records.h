/* records.h - what a profile holds beside its events. Text that is not known is NULL, and an amount UNKNOWN. */
#ifndef RECORDS_H
#define RECORDS_H
#include <stdbool.h>
#include <stddef.h>

#include "base/number.h"

enum direction { DIRECTION_NONE, DIRECTION_TO_DEVICE, DIRECTION_TO_HOST, DIRECTION_AMONG_DEVICES, DIRECTION_COUNT };

/* How a kernel was launched. */
struct launch {
    const char *grid, *block; /* "48,1,1" */
    int64_t registers, shared_bytes;
    double occupancy_share;
};

/* An allocator's state just after it gave or took back one block. */
struct snapshot {
    int64_t at_ps;
    const char *allocator;
    int64_t heap_bytes, stack_bytes, free_bytes, lifetime_peak_bytes;
    double fragmentation_share;
    bool frees;
    uint32_t order;   /* in the file, which settles ties in time */
    uint64_t address; /* 0 if unknown */
    int64_t bytes, requested_bytes;
    const char *owner, *region, *type, *shape;
};

struct snapshots {
    struct snapshot *items;
    size_t count, capacity;
};

/* A counter's samples in a few figures, or a metric that the runtime summed up itself. */
struct metric {
    const char *name, *description, *text;
    int64_t samples;
    double last, min, mean, p50, p95, p99, max;
};

#define METRIC_UNKNOWN(named) ((struct metric){named, NULL, NULL, UNKNOWN, NAN, NAN, NAN, NAN, NAN, NAN, NAN})

/* A version, a build or a command line. */
struct fact {
    const char *name, *value;
};

/* Where a device is in its run. */
struct position {
    int64_t ordinal;        /* on its host */
    int64_t chip, core, id; /* the chip in the run, the core on the chip, and the core in the run */
    int64_t x, y, z;        /* of the chip in the mesh */
};

#define POSITION_UNKNOWN ((struct position){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN})

/* The user's additions to the patterns that say what a host's event is doing; "" for none. */
struct hints {
    const char *input, *compile, *step;
};

#endif
