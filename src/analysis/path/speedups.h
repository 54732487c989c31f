/* speedups.h - what the user supposes to be faster: "gemm=2", "class:collective=inf" or "side:host=10". */
#ifndef SPEEDUPS_H
#define SPEEDUPS_H
#include "analysis/path/graph.h"
#include "analysis/trace/matcher.h"
#include "model/scope.h"

enum { MOST_SPEEDUPS = 32 };

enum target {
    TARGET_MATCHES, /* work and the host's calls that a filter's pattern matches */
    TARGET_WORK,    /* the same, but for the calls */
    TARGET_OP,      /* by its name, or by "program/name" */
    TARGET_NODE,    /* the ops under a node of the op tree: "grouping/group/group" */
    FIRST_FIXED_TARGET,
    TARGET_HOST = FIRST_FIXED_TARGET,
    TARGET_DEVICE,
    TARGET_OVERHEAD, /* the host's own work, other than input and compiling */
    TARGET_INPUT,
    TARGET_COMPILE,
    TARGET_LAUNCH,
    TARGET_COMPUTE,
    TARGET_COLLECTIVE,
    TARGET_TRANSFER,
    TARGET_SYNC, /* the host's waits for its device; they can only be dropped */
    TARGETS
};

struct speedup {
    const char *text, *subject; /* without its factor; and without its target's prefix too */
    enum target target;
    struct matcher matcher;
    enum grouping grouping; /* of a node */
    double factor;
    bool has_matched;
};

struct speedups {
    struct speedup all[MOST_SPEEDUPS];
    size_t count;
    struct arena arena;
};

/* One on each line. Call speedups_close() either way. */
bool speedups_parse(struct speedups *speedups, const char *lines, struct error *err);
/* Fails if a pattern proved too costly. */
bool speedups_close(struct speedups *speedups, struct error *err);

/* What stands before the "=" for just this op, and for all work or calls of just this name. */
const char *speedup_of_op(const struct op *op, struct arena *arena);
const char *speedup_of_name(const char *name, struct arena *arena);
/* It fits after "with": "matmul 2x faster", "input prefetched". */
const char *speedup_in_words(const struct speedup *speedup, struct arena *arena);
#endif
