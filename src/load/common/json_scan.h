/* json_scan.h - a scanner for the JSON that tracers really write: with raw control bytes and quotes in strings, lone
 * backslashes, bare words, keys with no value, decimal commas and stray ones. It allocates nothing. */
#ifndef JSON_SCAN_H
#define JSON_SCAN_H
#include <endian.h>

#include "base/builder.h"
#include "base/wire.h"
#include "model/op.h"

enum { JSON_PADDING = 16 };

/* The text must be followed by JSON_PADDING zero bytes. */
struct json {
    const char *at, *end;
    int64_t repairs; /* strings that had a bare quote in them */
};

struct json_value {
    struct slice text; /* of a string, without its quotes; empty for a key with no value */
    bool is_string, has_escapes;
};

static inline const char *json_after_space(const char *at)
{
    while ((uint8_t)(*at - 1) < ' ')
        at++;
    return at;
}

static inline bool json_take(struct json *json, char mark)
{
    if (*json->at != mark && *(json->at = json_after_space(json->at)) != mark)
        return false;
    json->at++;
    return true;
}

/* The compiler makes SSE2 or NEON of these. */
typedef uint8_t json_block __attribute__((vector_size(JSON_PADDING)));
typedef uint64_t json_marks __attribute__((vector_size(JSON_PADDING)));

static inline json_block json_block_at(const char *at)
{
    json_block block;

    memcpy(&block, at, sizeof block);
    return block;
}

/* Of a comparison of a block: how many bytes come before the first for which it holds. */
static inline size_t json_first_mark(json_marks marks)
{
    return marks[0]   ? (size_t)__builtin_ctzll(le64toh(marks[0])) / 8
           : marks[1] ? (size_t)__builtin_ctzll(le64toh(marks[1])) / 8 + 8
                      : sizeof marks;
}

/* The first quote or backslash; the end or beyond if there is none. */
static inline const char *json_find_quote(const char *at, const char *end)
{
    for (size_t before = sizeof(json_block); before == sizeof(json_block) && at < end; at += before)
        before = json_first_mark((json_marks)((json_block_at(at) == '"') | (json_block_at(at) == '\\')));
    return at;
}

/* Takes the key and its colon, and any commas before them. False at the end of the object too. */
__attribute__((always_inline)) static inline bool json_key(struct json *json, struct slice *key)
{
    const char *start = json->at;

    while (*start == ',' || (uint8_t)(*start - 1) < ' ')
        start++;
    json->at = start;
    if (*start++ != '"')
        return false;

    const char *close = json_find_quote(start, json->end);

    while (close < json->end && *close == '\\')
        close = json_find_quote(close + 2, json->end);
    json->at = MIN(close + 1, json->end);
    *key = (struct slice){start, (size_t)(close - start)};
    return json_take(json, ':');
}

static inline const char *json_after_word(const char *at)
{
    for (size_t before = sizeof(json_block); before == sizeof(json_block); at += before) {
        json_block block = json_block_at(at);

        /* Setting this bit makes brackets braces. */
        before = json_first_mark((json_marks)((block <= ' ') | (block == ',') | ((block | 0x20) == '}')));
    }
    return at;
}

/* Whether a comma, a key and its colon come next: the place to go on from after damage. */
bool json_key_follows(const char *at, const char *end);
bool json_untidy_string(struct json *json, struct json_value *value);
bool json_nested(struct json *json, struct json_value *value);

/* The value of a key. An object or array comes as its text. */
__attribute__((always_inline)) static inline bool json_next_value(struct json *json, struct json_value *value)
{
    const char *start = json->at = json_after_space(json->at), *end;

    if (*start == '"') {
        end = json_find_quote(start + 1, json->end);
        if (end >= json->end || *end != '"' || end[1] != ',' || *json_after_space(end + 2) != '"')
            return json_untidy_string(json, value);
        *value = (struct json_value){{start + 1, (size_t)(end - start - 1)}, true, false};
        json->at = end + 1;
        return true;
    }
    if (*start == '{' || *start == '[')
        return json_nested(json, value);
    end = json_after_word(start);
    /* No key starts with a digit, so such a comma is a decimal point. */
    if (*end == ',' && (uint8_t)(end[1] - '0') < 10)
        end = json_after_word(end + 1);
    *value = (struct json_value){{start, (size_t)(end - start)}, false, false};
    json->at = end;
    return true;
}

#define slice_is(slice, literal)                                                                                       \
    ((slice).length == sizeof(literal) - 1 && memcmp((slice).start, literal, sizeof(literal) - 1) == 0)

/* With its escapes undone; in the buffer, if it has any. */
struct slice json_text(const struct json_value *value, struct builder *buffer);

/* A number with a decimal point or comma, exactly, as its whole units of 10^-shift and what is left in thousandths of
 * those. */
bool json_decimal(struct slice text, int shift, int64_t *whole, int *thousandths);
/* UNKNOWN unless the text is a number. */
int64_t json_whole(struct slice text);
double json_fraction(struct slice text);

/* A window on a file for the scanner. */
struct json_window {
    const struct source *source;
    struct extent held;
    char *bytes;
    size_t capacity;
    bool reaches_end; /* of the file */
};

/* Points the scanner at this offset, with at least this many bytes after it unless the file ends sooner. */
bool json_window_view(struct json_window *window, uint64_t offset, size_t size, struct json *json);

static inline uint64_t json_window_offset(const struct json_window *window, const char *at)
{
    return window->held.offset + (uint64_t)(at - window->bytes);
}

#endif
