#include "names/fits.h"

#include <assert.h>
#include <strings.h>

#include "base/text.h"

enum { LONGEST_PART = 63 };

static bool has_part(const char *name, const char *start, size_t length, bool any_case)
{
    char part[LONGEST_PART + 1];

    assert(length <= LONGEST_PART);
    memcpy(part, start, length);
    part[length] = '\0';
    return any_case ? strcasestr(name, part) : strstr(name, part);
}

static bool fits_one(const char *name, const char *word, size_t length, bool any_case)
{
    bool any_before = word[0] == '*', any_after = word[length - 1] == '*';

    /* Most words are ruled out by this, and a capture may have a million names. */
    if (!any_before && !any_case && *word != *name)
        return false;
    word += any_before;
    length -= (size_t)any_before + any_after;
    if (any_before && any_after)
        return has_part(name, word, length, any_case);
    if (any_before && strlen(name) > length)
        name += strlen(name) - length;
    return (any_case ? strncasecmp : strncmp)(name, word, length) == 0 && (any_after || !name[length]);
}

bool name_fits(const char *name, const char *pattern)
{
    bool any_case = pattern && starts_with(pattern, "(?i)");

    for (const char *at = any_case ? pattern + strlen("(?i)") : pattern; at && *at; at += *at == '|') {
        size_t length = (size_t)(strchrnul(at, '|') - at);

        if (fits_one(name, at, length, any_case))
            return true;
        at += length;
    }
    return false;
}
