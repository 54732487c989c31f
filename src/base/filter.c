#include "base/filter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/alloc.h"

/* The letter of an escape such as \S is not a capital that the user is looking for. */
static bool has_capital(const char *pattern)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at >= 'A' && *at <= 'Z')
            return true;
    }
    return false;
}

bool filter_compile(struct filter *filter, const char *pattern, struct error *err)
{
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | (has_capital(pattern) ? 0 : PCRE2_CASELESS);
    PCRE2_UCHAR why[128];
    PCRE2_SIZE at;
    int code;

    *filter = (struct filter){0};
    if (!*pattern)
        return true;
    filter->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &code, &at, NULL);
    if (!filter->code && code == PCRE2_ERROR_HEAP_FAILED)
        fatal("out of memory");
    if (!filter->code) {
        pcre2_get_error_message(code, why, sizeof why);
        return error_set(err, ERROR_USAGE, "bad pattern at byte %zu: %s", at, (char *)why);
    }
    pcre2_jit_compile(filter->code, PCRE2_JIT_COMPLETE);
    filter->match = pcre2_match_data_create(1, NULL);
    if (!filter->match)
        fatal("out of memory");
    return true;
}

bool filter_matches(struct filter *filter, const char *text)
{
    if (!filter->code)
        return true;
    if (!text || filter->failure)
        return false;
    int found = pcre2_match(filter->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, filter->match, NULL);
    if (found == PCRE2_ERROR_NOMEMORY)
        fatal("out of memory");
    if (found < PCRE2_ERROR_NOMATCH)
        filter->failure = found;
    return found >= 0;
}

bool filter_check(const struct filter *filter, struct error *err)
{
    PCRE2_UCHAR why[128];

    if (!filter->failure)
        return true;
    pcre2_get_error_message(filter->failure, why, sizeof why);
    return error_set(err, ERROR_USAGE, "the pattern is too costly: %s", (char *)why);
}

void filter_free(struct filter *filter)
{
    pcre2_match_data_free(filter->match);
    pcre2_code_free(filter->code);
    *filter = (struct filter){0};
}
