#include "base/limits.h"

#include "base/text.h"
#include "base/units.h"

enum { FREE_EXPANSION = 64 << 20 };

/* clang-format off */
static struct {
    const char *name, *what;
    int64_t value, highest;
} limits[LIMIT_COUNT] = {
    /* Decoding recurses, and the highest still fits a thread's stack. */
    [LIMIT_NESTING]   = {"nesting",   "messages one inside another",                 100,      1000},
    [LIMIT_ROWS]      = {"rows",      "events at one time on one track",             30000,    INT32_MAX},
    [LIMIT_TRACKS]    = {"tracks",    "tracks or processes",                         50000,    INT32_MAX},
    [LIMIT_NAMES]     = {"names",     "kinds of event",                              10000000, INT32_MAX},
    [LIMIT_EXPANSION] = {"expansion", "times its compressed size, past 64 MiB",      200,      INT32_MAX},
};
/* clang-format on */

bool limit_set(const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    int64_t value;

    for (size_t i = 0; i < LIMIT_COUNT && assignment[length]; i++) {
        if (strlen(limits[i].name) == length && starts_with(assignment, limits[i].name) &&
            parse_integer(assignment + length + 1, &value) && value >= 1 && value <= limits[i].highest) {
            limits[i].value = value;
            return true;
        }
    }
    return false;
}

size_t limit_of(enum limit limit)
{
    return (size_t)limits[limit].value;
}

bool limit_refuse(enum limit limit, struct error *err)
{
    int64_t more = 10 * limits[limit].value < limits[limit].highest ? 10 * limits[limit].value : limits[limit].highest;

    if (more == limits[limit].value)
        return error_set(err, ERROR_IO, "over %s %s, which is the most that can be allowed", format_count(more).text,
                         limits[limit].what);
    return error_set(err, ERROR_IO, "over the limit of %s %s; if you trust it, use --allow %s=%lld",
                     format_count(limits[limit].value).text, limits[limit].what, limits[limit].name, (long long)more);
}

bool limit_check_expansion(uint64_t unpacked_bytes, uint64_t packed_bytes, struct error *err)
{
    return unpacked_bytes <= FREE_EXPANSION || limit_check(LIMIT_EXPANSION, unpacked_bytes / packed_bytes, err);
}
