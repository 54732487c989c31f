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

/* What a buffer or a block is for, from the longest lived to the shortest. */
enum buffer_role {
    BUFFER_UNKNOWN,
    BUFFER_PARAMETER,
    BUFFER_OPTIMIZER,
    BUFFER_CACHE,
    BUFFER_CONSTANT,
    BUFFER_INPUT,
    BUFFER_OUTPUT,
    BUFFER_GRADIENT,
    BUFFER_ACTIVATION,
    BUFFER_TEMPORARY,
    BUFFER_ROLES
};

/* What happened to an allocator. It cuts its blocks from segments, which it reserves from the driver. */
enum snapshot_kind {
    SNAPSHOT_BLOCK,
    SNAPSHOT_SEGMENT,
    SNAPSHOT_MAPPING, /* a part of an expandable segment, which is one with the parts that it touches */
    SNAPSHOT_FAILURE,
};

/* An allocator's state just after it gave or took back one block or segment, or failed to. */
struct snapshot {
    int64_t at_ps;
    const char *allocator;
    int64_t heap_bytes, stack_bytes, free_bytes, lifetime_peak_bytes;
    double fragmentation_share;
    bool frees;
    bool is_older;    /* than the recording. These come first, and all have the state in which it began */
    uint8_t kind;     /* enum snapshot_kind */
    uint8_t role;     /* enum buffer_role */
    uint32_t order;   /* in the file, which settles ties in time */
    uint64_t address; /* 0 if unknown */
    int64_t bytes, requested_bytes;
    const char *owner, *region, *type, *shape;
    const char *stack;      /* "file:line function" lines, innermost first */
    int64_t reserved_bytes; /* 0 if the allocator does not say */
};

struct snapshots {
    struct snapshot *items;
    size_t count, capacity;
};

/* One that an allocator held at its last snapshot. */
struct segment {
    const char *allocator;
    uint64_t address;
    int64_t bytes;
    bool is_expandable;
};

enum framework { IN_XLA, IN_PYTORCH };

/* An allocation that failed. */
struct failure {
    enum framework framework;
    const char *rank; /* of a log that several wrote */
    const char *device;
    const char *allocator; /* that has a SNAPSHOT_FAILURE of it */
    const char *program;   /* whose stored heap lists what it needed */
    const char *owner, *stated;
    int64_t at_ps, times;
    int64_t requested_bytes, allocated_bytes, reserved_bytes;
    int64_t free_bytes, capacity_bytes; /* of the device */
    int64_t allowed_bytes;              /* a limit that the job set itself */
    int64_t once_held_bytes;            /* the most that was the job's to have, at any time */
    int64_t largest_free_bytes;
    bool is_of_program; /* the request is all that a program needs, which its compiler found to be too much */
    bool has_expandable_segments;
};

static inline struct failure failure_blank(enum framework framework, int64_t requested_bytes)
{
    return (struct failure){framework,
                            .at_ps = UNKNOWN,
                            .times = 1,
                            .requested_bytes = requested_bytes,
                            .allocated_bytes = UNKNOWN,
                            .reserved_bytes = UNKNOWN,
                            .free_bytes = UNKNOWN,
                            .capacity_bytes = UNKNOWN,
                            .allowed_bytes = UNKNOWN,
                            .once_held_bytes = UNKNOWN,
                            .largest_free_bytes = UNKNOWN};
}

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
