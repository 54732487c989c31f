#include "ui/term/paste.h"

#include <limits.h>
#include <string.h>

static void append(struct paste *paste, const char *bytes, size_t size)
{
    if (paste->length + size < sizeof paste->text)
        memcpy(paste->text + paste->length, bytes, size);
    paste->length += size;
}

bool paste_add(struct paste *paste, wchar_t character)
{
    char bytes[MB_LEN_MAX];

    if (character == (wchar_t)PASTE_END[paste->end_matched])
        return ++paste->end_matched < strlen(PASTE_END);
    /* It was some other sequence, of which all but the escape is text. */
    if (paste->end_matched)
        append(paste, &PASTE_END[1], paste->end_matched - 1);
    paste->end_matched = character == (wchar_t)*PASTE_END;
    if (character < L' ' || character == 0x7f) {
        paste->owes_space |= paste->length && (character == L'\t' || character == L'\n' || character == L'\r');
        return true;
    }

    size_t size = wcrtomb(bytes, character, &(mbstate_t){0});

    if (paste->owes_space)
        append(paste, " ", 1);
    paste->owes_space = false;
    if (size != (size_t)-1)
        append(paste, bytes, size);
    return true;
}
