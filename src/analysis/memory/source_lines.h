/* source_lines.h - time and memory by the line of source that each op came from. */
#ifndef SOURCE_LINES_H
#define SOURCE_LINES_H
#include "analysis/trace/request.h"

struct source_line {
    const char *source, *file;
    int64_t line;
    int64_t self_ps, ops; /* UNKNOWN if none of its ops ran */
    double time_share;
    int64_t peak_bytes;    /* the most that its buffers take at once, in any program; UNKNOWN without a plan */
    int64_t at_peak_bytes; /* what they take when their program peaks */
    const struct host *host;
    const struct op *op; /* its longest op, or else that of its largest buffer */
};

struct source_lines {
    struct source_line *items; /* by time, then by memory */
    size_t count;
    const char *note;
};

struct source_lines source_lines_compute(struct request *request);

/* Splits "file:line", or a stack's "file:line[:column] function", at the first colon that a number follows. */
struct slice source_split(struct slice source, int64_t *line);
#endif
