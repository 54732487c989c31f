/* limits.h - how much a file may ask of us. Each is far above what profiles hold, and the user may raise it. */
#ifndef LIMITS_H
#define LIMITS_H
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum limit { LIMIT_NESTING, LIMIT_ROWS, LIMIT_TRACKS, LIMIT_NAMES, LIMIT_EXPANSION, LIMIT_COUNT };

/* Takes "NAME=N", before any thread starts. */
bool limit_set(const char *assignment);
size_t limit_of(enum limit limit);

/* Says which limit was passed and how to raise it. Returns false. */
bool limit_refuse(enum limit limit, struct error *err);

static inline bool limit_check(enum limit limit, size_t amount, struct error *err)
{
    return amount <= limit_of(limit) || limit_refuse(limit, err);
}

bool limit_check_expansion(uint64_t unpacked_bytes, uint64_t packed_bytes, struct error *err);
#endif
