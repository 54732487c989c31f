#include "load/common/json_scan.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* A quote ends a value if what follows it could: the end of an object or array, or a comma and more. */
static bool ends_value(const char *quote, const char *end, bool in_object)
{
    const char *next = json_after_space(quote + 1);

    if (next >= end || (!in_object && (*next == ',' || *next == ':')))
        return true;
    if (*next == '}' || *next == ']')
        return !*json_after_space(next + 1) || strchr(",}]{", *json_after_space(next + 1));
    return *next == ',' && (!*json_after_space(next + 1) || strchr("\"},", *json_after_space(next + 1)));
}

static bool scan_string(struct json *json, struct json_value *value, bool in_object)
{
    const char *start = json->at + 1, *at = start, *escaped_end = NULL;
    bool repaired = false;

    *value = (struct json_value){.is_string = true};
    while ((at = json_find_quote(at, json->end)) < json->end) {
        if (*at == '\\') {
            escaped_end = at[1] == '"' && ends_value(at + 1, json->end, in_object) ? at + 1 : escaped_end;
            value->has_escapes = true;
            at += 2;
        } else if (ends_value(at, json->end, in_object)) {
            break;
        } else if (escaped_end) {
            /* A Windows path that ends in a backslash. */
            at = escaped_end;
            break;
        } else if (*json_after_space(++at) == ':') {
            /* A key: the string's own end was missed, and there is no telling where. */
            json->at = at;
            return false;
        } else {
            repaired = true;
        }
    }
    json->at = MIN(at + 1, json->end);
    json->repairs += repaired;
    value->text = (struct slice){start, (size_t)(at - start)};
    return at < json->end;
}

bool json_key_follows(const char *at, const char *end)
{
    struct json json = {at, end, 0};
    struct slice key;

    return json_take(&json, ',') && *json_after_space(json.at) == '"' && json_key(&json, &key);
}

bool json_untidy_string(struct json *json, struct json_value *value)
{
    return scan_string(json, value, true);
}

bool json_nested(struct json *json, struct json_value *value)
{
    const char *start = json->at;
    size_t depth = 0;

    for (const char *at = start; at < json->end; at++) {
        /* Setting this bit makes brackets braces. */
        char mark = (char)(*at | 0x20);

        if (*at == '"') {
            json->at = at;
            if (!scan_string(json, value, false))
                return false;
            at = json->at - 1;
        } else if (mark == '{') {
            depth++;
        } else if (mark == '}' && !--depth) {
            json->at = at + 1;
            *value = (struct json_value){{start, (size_t)(json->at - start)}, false, false};
            return (*start == '[') == (*at == ']');
        }
    }
    json->at = json->end;
    return false;
}

static int32_t hex_code(const char *at, const char *end)
{
    char digits[5] = "";

    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    memcpy(digits, at + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (int32_t)strtol(digits, NULL, 16) : -1;
}

static void add_utf8(struct builder *out, int32_t code)
{
    int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

    vec_push(&out->text, (char)(tail ? (0xff80 >> tail) | code >> 6 * tail : code));
    while (tail-- > 0)
        vec_push(&out->text, (char)(0x80 | (code >> 6 * tail & 0x3f)));
}

struct slice json_text(const struct json_value *value, struct builder *buffer)
{
    static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
    const char *end = value->text.start + value->text.length;

    if (!value->has_escapes)
        return value->text;
    buffer->text.count = 0;
    for (const char *at = value->text.start; at < end; at++) {
        const char *known = *at == '\\' && at + 1 < end && at[1] ? strchr(written, at[1]) : NULL;
        int32_t code = hex_code(at, end), low = code >> 10 == 0x36 ? hex_code(at + 6, end) : -1;

        if (known) {
            vec_push(&buffer->text, meant[known - written]);
            at++;
        } else if (code >= 0) {
            add_utf8(buffer, low >> 10 == 0x37 ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : code);
            at += low >> 10 == 0x37 ? 11 : 5;
        } else if (*at == '\\') {
            /* Whoever wrote this escaped nothing, so C:\temp has no tab in it. */
            return value->text;
        } else {
            vec_push(&buffer->text, *at);
        }
    }
    return (struct slice){buffer->text.items, buffer->text.count};
}

/* Nearly every number has no more decimals than the shift. Nanoseconds since 1970 have 19 digits. */
static bool is_short_decimal(struct slice text, int shift, int64_t *whole)
{
    const char *at = text.start, *end = at + text.length;
    uint64_t sum = 0;

    for (; at < end && (uint8_t)(*at - '0') < 10; at++)
        sum = 10 * sum + (uint8_t)(*at - '0');
    if (at == text.start || at - text.start + shift > 19)
        return false;
    at += at != end && *at == '.';
    for (; shift > 0; shift--)
        sum = 10 * sum + (at < end && (uint8_t)(*at - '0') < 10 ? (uint8_t)(*at++ - '0') : 0);
    *whole = (int64_t)sum;
    return at == end && sum <= INT64_MAX;
}

bool json_decimal(struct slice text, int shift, int64_t *whole, int *thousandths)
{
    *thousandths = 0;
    if (is_short_decimal(text, shift, whole))
        return true;

    static const int worth[] = {100, 10, 1};
    const char *at = text.start, *end = at + text.length;
    bool negative = text.length && *at == '-';
    const char *digits = at += negative, *point = NULL;

    for (; at < end && (isdigit((unsigned char)*at) || ((*at == '.' || *at == ',') && !point)); at++)
        point = isdigit((unsigned char)*at) ? point : at;

    const char *digits_end = at;
    char *after = NULL;
    long exponent = at < end && (*at | 0x20) == 'e' ? strtol(at + 1, &after, 10) : 0;

    if ((after ? after : at) != end || digits_end - digits == (point != NULL) || exponent > 30 || exponent < -400)
        return false;

    long whole_digits = (point ? point : digits_end) - digits + exponent + shift;

    *whole = *thousandths = 0;
    for (at = digits; at < digits_end || whole_digits > 0; at += at < digits_end) {
        int digit = at < digits_end ? *at - '0' : 0;

        if (at == point)
            continue;
        if (whole_digits > 0 &&
            (__builtin_mul_overflow(*whole, 10, whole) || __builtin_add_overflow(*whole, digit, whole)))
            return false;
        /* The digit after the thousandths rounds them, since 0.3 may have been printed as 0.29999999. */
        *thousandths +=
            whole_digits <= 0 && whole_digits > -3 ? digit * worth[-whole_digits] : whole_digits == -3 && digit >= 5;
        whole_digits--;
    }
    *whole = negative ? -*whole : *whole;
    *thousandths = negative ? -*thousandths : *thousandths;
    return true;
}

int64_t json_whole(struct slice text)
{
    int64_t whole;
    int thousandths;

    return json_decimal(text, 0, &whole, &thousandths) ? whole : UNKNOWN;
}

double json_fraction(struct slice text)
{
    const char *comma = memchr(text.start, ',', text.length);
    char pointed[64], *end = NULL;

    if (comma && text.length < sizeof pointed) {
        snprintf(pointed, sizeof pointed, "%.*s", (int)text.length, text.start);
        pointed[comma - text.start] = '.';
        text.start = pointed;
    }

    double value = text.length ? strtod(text.start, &end) : NAN;

    return text.length && end == text.start + text.length && isfinite(value) ? value : NAN;
}

static bool fill_window(struct json_window *window, uint64_t offset, size_t size)
{
    size_t got;

    if (!window->bytes || size + JSON_PADDING > window->capacity)
        window->bytes = xrealloc(window->bytes, window->capacity = size + JSON_PADDING, 1);

    bool ok = source_read_some(window->source, offset, window->bytes, size, &got);

    window->held = (struct extent){offset, ok ? got : 0};
    window->reaches_end = ok && (got < size || offset + got >= window->source->size);
    memset(window->bytes + window->held.size, 0, JSON_PADDING);
    return ok;
}

bool json_window_view(struct json_window *window, uint64_t offset, size_t size, struct json *json)
{
    uint64_t until = window->held.offset + window->held.size;
    bool is_held = window->bytes && offset >= window->held.offset && offset + (window->reaches_end ? 0 : size) <= until;
    bool ok =
        is_held || fill_window(window, offset, MIN(size, window->source->size - MIN(offset, window->source->size)));

    *json = (struct json){window->bytes + (offset - window->held.offset), window->bytes + window->held.size, 0};
    return ok;
}
