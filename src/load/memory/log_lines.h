/* log_lines.h - the lines of a job's log, less their colours and their launcher's prefix, and the sizes in them. */
#ifndef LOG_LINES_H
#define LOG_LINES_H
#include "base/wire.h"

enum { LONGEST_LOG_LINE = 16 << 10 };

struct log_lines {
    struct stream stream;
    char text[LONGEST_LOG_LINE + 1];
};

struct log_line {
    const char *text;     /* valid until the next line is read */
    int64_t rank;         /* or UNKNOWN */
    const char *noun;     /* what has that number: "rank", "worker" or "process" */
    const char *repeated; /* its end, if the next part starts with that; else "" */
};

/* A carriage return ends a line too, as it does a progress bar. A line over the limit comes in parts that overlap. */
bool log_next_line(struct log_lines *lines, struct log_line *line);

/* The size, such as "1.50 GiB", "512.00M" or "12 bytes", just after or before the first place of these words; or
 * UNKNOWN. All are powers of 1,024. */
int64_t size_after(const char *text, const char *words);
int64_t size_before(const char *text, const char *words);

#endif
