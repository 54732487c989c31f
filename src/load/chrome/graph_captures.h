/* graph_captures.h - the traces that a server takes while it records its CUDA graphs. A replay has only kernels; their
 * operators are in such a trace, in a directory beside it. There is one for each number of tokens. */
#ifndef GRAPH_CAPTURES_H
#define GRAPH_CAPTURES_H
#include "load/chrome/chrome.h"

/* A call that put a piece of work into a graph. */
struct graph_call {
    uint32_t record;
    bool is_kernel;
    uint64_t kernel; /* the hash of its name, which only ROCm gives; or 0 */
};

struct graph_capture {
    const char *path;
    int64_t tokens, rank; /* the rank may be UNKNOWN */
    bool is_piecewise;

    /* From graph_capture_read(). */
    struct trace trace;
    VEC(struct graph_call) calls;
    VEC(struct extent) graphs; /* places among the calls */
    const char *problem;       /* why it could not be read; or NULL */
};

struct graph_captures {
    VEC(struct graph_capture) all;
    bool has_unsized; /* some were left out, since nothing says what they are for */
    struct arena arena;
};

/* Those of this rank if there are any, and else those of the lowest. It reads no more than their starts. */
struct graph_captures graph_captures_beside(const char *replay, int64_t rank);
/* The graph that a step replays is the smallest that holds its tokens. NULL if there is none. */
struct graph_capture *graph_capture_for(const struct graph_captures *captures, int64_t tokens, bool is_piecewise);
void graph_capture_read(struct graph_capture *capture);
void graph_captures_free(struct graph_captures *captures);

/* Of an annotation such as "capture_32_FULL"; UNKNOWN for any other name. */
int64_t captured_tokens(const char *name);
#endif
