/* number.h - amounts that may be unknown, and sums that cannot overflow. An unknown double is NAN. */
#ifndef NUMBER_H
#define NUMBER_H
#include <math.h>
#include <stdint.h>

#define UNKNOWN INT64_MIN
#define NONE UINT32_MAX /* no index */

static inline int64_t add_capped(int64_t a, int64_t b)
{
    int64_t sum;

    return __builtin_add_overflow(a, b, &sum) ? (a < 0 ? -INT64_MAX : INT64_MAX) : sum;
}

static inline int64_t add_known(int64_t a, int64_t b)
{
    return a == UNKNOWN ? b : b == UNKNOWN ? a : add_capped(a, b);
}

/* For counts and sizes, which are not negative. */
static inline int64_t multiply_capped(int64_t a, int64_t b)
{
    int64_t product;

    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static inline int64_t round_capped(double value)
{
    return isnan(value) ? UNKNOWN : fabs(value) < 9e18 ? llround(value) : value < 0 ? -INT64_MAX : INT64_MAX;
}
#endif
