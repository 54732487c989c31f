#include "names/fits.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

static const char *find_letter(const char *name, unsigned char letter, bool any_case)
{
    return any_case ? strpbrk(name, (char[]){(char)tolower(letter), (char)toupper(letter), '\0'})
                    : strchr(name, letter);
}

/* Names and parts are short, so strstr() would spend longer on preparing than on looking. */
static bool has_part(const char *name, const char *part, size_t length, bool any_case)
{
    for (const char *at = name; (at = find_letter(at, (unsigned char)*part, any_case)); at++)
        if (any_case ? !strncasecmp(at, part, length) : (length == 1 || at[1] == part[1]) && !strncmp(at, part, length))
            return true;
    return false;
}

static bool fits_one(const char *name, const char *word, size_t length, bool any_case)
{
    bool any_before = word[0] == '*', any_after = word[length - 1] == '*';

    /* Most words are ruled out by this, and a capture may have a million names. */
    if (!any_before && !any_case && *word != *name)
        return false;
    if (any_before && length == 1)
        return true;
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
    bool any_case = pattern && *pattern == '(' && starts_with(pattern, "(?i)");

    for (const char *at = any_case ? pattern + strlen("(?i)") : pattern; at && *at; at += *at == '|') {
        size_t length = (size_t)(strchrnul(at, '|') - at);

        if (fits_one(name, at, length, any_case))
            return true;
        at += length;
    }
    return false;
}
