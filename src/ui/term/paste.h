/* paste.h - bracketed paste: the terminal puts marks around pasted text, so that it is never taken for keys. */
#ifndef PASTE_H
#define PASTE_H
#include <stdbool.h>
#include <stddef.h>
#include <wchar.h>

#define PASTE_MODE_ON "\033[?2004h"
#define PASTE_MODE_OFF "\033[?2004l"
#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

enum { PASTE_SIZE = 1024 };

/* Zeroed when a paste starts. */
struct paste {
    char text[PASTE_SIZE]; /* one line with no control characters, cut short if it does not fit */
    size_t length;
    size_t end_matched;
    bool owes_space;
};

/* False once the character completes the closing mark, however slowly that came. */
bool paste_add(struct paste *paste, wchar_t character);
#endif
