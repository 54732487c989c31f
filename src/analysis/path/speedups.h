/* speedups.h - what the user supposes to be faster: "gemm=2", "class:collective=inf" or "side:host=10". */
#ifndef SPEEDUPS_H
#define SPEEDUPS_H
#include "analysis/path/graph.h"
#include "analysis/trace/matcher.h"

enum { MOST_SPEEDUPS = 32 };

/* What no pattern could pick out. */
enum target {
    TARGET_MATCHES,
    TARGET_HOST,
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
    struct slice text; /* without its factor */
    enum target target;
    struct matcher matcher;
    bool only_work; /* the pattern leaves the host's calls alone */
    double factor;
    bool has_matched;
};

struct speedups {
    struct speedup all[MOST_SPEEDUPS];
    size_t count;
};

/* One on each line. They borrow the text. Call speedups_close() either way. */
bool speedups_parse(struct speedups *speedups, const char *lines, struct error *err);
/* Fails if a pattern proved too costly. */
bool speedups_close(struct speedups *speedups, struct error *err);

/* What a replay multiplies the times of a doing by. */
struct scale {
    double own, unexplained;
};

/* By doing; the caller frees them. Speedups that match the same doing multiply. */
struct scale *speedups_scales(struct speedups *speedups, const struct graph *graph);
bool speedups_drop_syncs(const struct speedups *speedups);
#endif
