/* listing.h - programs as lines of HLO text, each with the time that it took. */
#ifndef LISTING_H
#define LISTING_H
#include "analysis/ops/op_table.h"
#include "analysis/ops/programs.h"

struct listing_line {
    const char *program, *computation;
    const char *name, *opcode, *text; /* the heading of a computation has only text */
    int64_t self_ps, occurrences;     /* UNKNOWN for an instruction that no event names */
    double time_share;                /* of its program's op time */
    int64_t flops, bytes;             /* of one run */
    struct op op;
    const struct op_row *row;    /* NULL if it has no time */
    const struct op_row *runner; /* that row, or else the nearest caller's */
    const struct hlo_node *node; /* NULL for a heading */
};

struct timed_program {
    struct scoped_program is;
    int64_t time_ps;
};

struct listing {
    struct timed_program *programs; /* in scope: the longest running first, then the largest */
    size_t program_count;
    struct op_table ops;
    const char *note;
    VEC(struct listing_line) lines;
};

/* Finds the programs. Add the lines of any of them, then hand lines.items to the arena. */
struct listing listing_begin(struct request *request);

/* The entry computation first, and callers before callees; instructions in the order that they run. Lines that the
 * filter does not match are left out. */
void listing_add(struct listing *listing, const struct timed_program *program, struct request *request);
#endif
