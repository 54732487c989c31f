/* cures.h - what would make room, each with the size of what it acts on. That bounds what it saves. */
#ifndef CURES_H
#define CURES_H
#include "analysis/memory/failures.h"
#include "analysis/memory/holdings.h"

struct cure {
    int64_t bytes; /* or UNKNOWN */
    const char *text;
    bool is_free; /* it costs no time and changes no result, or it is for the very cause */
};

struct cures {
    VEC(struct cure) all; /* the free ones first, and then the largest */
};

/* The failure may be NULL, and the holdings of nothing. */
struct cures cures_for(const struct failure_row *failure, const struct holdings *holdings, struct arena *arena);

#endif
