/* scope.h - what the user is looking at. Both structs are plain values: copy them freely. */
#ifndef SCOPE_H
#define SCOPE_H
#include "model/lane.h"

enum { PATTERN_SIZE = 512, SPEEDUPS_SIZE = 2048 };

/* Applies to every pane and report. An empty pattern matches everything. */
struct scope {
    struct range range; /* on the run's clock */
    int64_t step;       /* the user's step number, or UNKNOWN */
    char host[PATTERN_SIZE], device[PATTERN_SIZE], program[PATTERN_SIZE], filter[PATTERN_SIZE];
    double peak_flops, peak_bandwidth; /* 0 leaves the profile's */
};

enum grouping {
    GROUP_BY_PROGRAM,
    GROUP_BY_CATEGORY,
    GROUP_BY_PROVENANCE,
    GROUP_BY_SOURCE,
    GROUP_BY_LAYER,
    GROUP_BY_PASS,
    GROUP_BY_SHAPE,
    GROUP_BY_CLASS,
    OP_GROUPINGS, /* the rest are for memory alone */
    GROUP_BY_STACK = OP_GROUPINGS,
    GROUP_BY_ROLE,
    GROUPING_COUNT
};
extern const char *const grouping_names[GROUPING_COUNT];

/* The scope, and the choices that only some results read. */
struct query {
    struct scope scope;
    int64_t memory_space;
    int64_t position; /* in a program's heap or among an allocator's snapshots; UNKNOWN for the peak */
    enum grouping grouping;
    uint32_t with_idle, by_type, with_path;
    char allocator[PATTERN_SIZE];
    char speedups[SPEEDUPS_SIZE]; /* a line of REGEX=FACTOR for each */
};

struct query query_default(void);

/* The query's scope, with every other choice at its default, for a result that reads none of them. */
struct query query_for_scope(const struct query *query);
bool query_equals(const struct query *a, const struct query *b);
/* False if it is not one line, or does not fit. */
bool query_add_speedup(struct query *query, const char *speedup);

static inline bool scope_has_range(const struct scope *scope)
{
    return scope->range.from_ps != ALL_TIME.from_ps || scope->range.until_ps != ALL_TIME.until_ps;
}

/* False if the text does not fit. */
bool pattern_set(char pattern[PATTERN_SIZE], const char *text);

/* Makes a pattern that matches the name and nothing else; of a very long name, only its start counts. */
void pattern_set_exact(char pattern[PATTERN_SIZE], const char *name);

/* The name that such a pattern was made from, in the buffer; any other pattern as it is. */
const char *pattern_plain(const char *pattern, char buffer[PATTERN_SIZE]);
#endif
