#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"

static const char *const time_units[] = {"ps", "ns", "us", "ms", "s"};
static const int64_t time_scales[] = {1, 1000, 1000000, 1000000000, 1000000000000};

__attribute__((format(printf, 1, 2))) static struct formatted formatted(const char *format, ...)
{
    struct formatted out;
    va_list args;

    va_start(args, format);
    vsnprintf(out.text, sizeof out.text, format, args);
    va_end(args);
    return out;
}

/* What "%.*f" and the texts would give. A table has thousands of these, and printf is slow at reals. */
static struct formatted fixed(double value, int decimals, const char *space, const char *prefix, const char *unit)
{
    double scaled = fabs(value) * (decimals == 2 ? 100 : decimals ? 10 : 1), rounded = nearbyint(scaled);
    struct formatted out;
    char digits[16], *first = digits + sizeof digits;

    if (!(scaled < 1e9) || fabs(scaled - rounded) > 0.4999 || strlen(unit) > 8)
        return formatted("%.*f%s%s%s", decimals, value, space, prefix, unit);
    *--first = '\0';
    for (int left = (int)rounded, place = 0; left || place <= decimals; left /= 10, place++) {
        if (place && place == decimals)
            *--first = '.';
        *--first = (char)('0' + left % 10);
    }
    if (signbit(value))
        *--first = '-';
    stpcpy(stpcpy(stpcpy(stpcpy(out.text, first), space), prefix), unit);
    return out;
}

static const char *time_unit(size_t unit)
{
    return unit == 2 ? glyph("µs", "us") : time_units[unit];
}

static int decimals_for_three_digits(double value)
{
    return fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
}

struct formatted format_time(int64_t ps)
{
    double value = (double)ps;
    size_t unit = 0;

    if (ps == UNKNOWN || ps == 0)
        return formatted(ps ? "-" : "0");
    for (; unit + 1 < COUNT(time_units) && fabs(value) >= 999.5; unit++)
        value /= 1000;
    return fixed(value, unit ? decimals_for_three_digits(value) : 0, " ", "", time_unit(unit));
}

struct formatted format_moment(int64_t ps, int64_t resolution_ps)
{
    size_t unit = 0;
    int decimals = 0;

    if (ps == UNKNOWN || ps == 0)
        return format_time(ps);
    int64_t size = imaxabs(ps);
    while (unit + 1 < COUNT(time_units) && size >= time_scales[unit + 1])
        unit++;
    int64_t last_digit = time_scales[unit];
    for (; last_digit > MAX(resolution_ps, 1); last_digit /= 10)
        decimals++;
    return formatted("%s%" PRId64 "%s%.*" PRId64 " %s", ps < 0 ? "-" : "", size / time_scales[unit],
                     decimals ? "." : "", decimals, size % time_scales[unit] / last_digit, time_unit(unit));
}

struct formatted format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;

    if (bytes == UNKNOWN)
        return formatted("-");
    for (; unit + 1 < COUNT(units) && fabs(value) >= 1023.5; unit++)
        value /= 1024;
    return fixed(value, unit ? decimals_for_three_digits(value) : 0, " ", "", units[unit]);
}

struct formatted format_decimal(double amount, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t prefix = 0;

    if (isnan(amount))
        return formatted("-");
    for (; prefix + 1 < COUNT(prefixes) && fabs(amount) >= 999.5; prefix++)
        amount /= 1000;
    int decimals = !prefix && amount == floor(amount) ? 0 : decimals_for_three_digits(amount);
    return fixed(amount, decimals, prefix || *unit ? " " : "", prefixes[prefix], unit);
}

struct formatted format_share(double share)
{
    if (isnan(share))
        return formatted("-");
    if (share >= 9.995)
        return formatted(">999%%");
    if (share > 0 && share < 0.0005)
        return formatted("<0.1%%");
    return fixed(100 * share, share == 0 || fabs(share) >= 0.9995 ? 0 : 1, "", "", "%");
}

struct formatted format_count(int64_t count)
{
    struct formatted digits = formatted("%" PRId64, count), out = {{0}};
    size_t length = strlen(digits.text), at = 0;

    if (count == UNKNOWN)
        return formatted("-");
    for (size_t i = 0; i < length; i++) {
        out.text[at++] = digits.text[i];
        if (i + 1 < length && (length - i) % 3 == 1 && digits.text[i] != '-')
            out.text[at++] = ',';
    }
    return out;
}

bool parse_time(const char *text, int64_t *ps)
{
    bool negative = *text == '-';
    const char *digits = text + negative, *end = digits + strspn(digits, "0123456789.");
    const char *unit = end + (*end == ' ');
    int64_t scale = equals(text, "0") ? 1 : is_one_of(unit, "µs μs") ? time_scales[2] : 0, total = 0;
    bool fraction = false, any_digit = false;

    for (size_t i = 0; i < COUNT(time_units); i++)
        if (equals(unit, time_units[i]))
            scale = time_scales[i];
    if (!scale)
        return false;
    for (const char *at = digits; at < end; at++) {
        if (*at == '.') {
            if (fraction)
                return false;
            fraction = true;
            continue;
        }
        scale /= fraction ? 10 : 1;
        total = add_capped(multiply_capped(total, fraction ? 1 : 10), (*at - '0') * scale);
        any_digit = true;
    }
    *ps = negative ? -total : total;
    return any_digit && total < INT64_MAX;
}

bool parse_rate(const char *text, double *rate)
{
    static const char prefixes[] = "KMGTPE";
    char *end;

    *rate = strtod(text, &end);
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    if (prefix) {
        *rate *= pow(1000, (double)(prefix - prefixes + 1));
        end++;
    }
    return !*end && isfinite(*rate) && *rate > 0;
}

bool parse_integer(const char *text, int64_t *value)
{
    char *end;

    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}
