#include "base/text.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/alloc.h"

static bool ascii_only = true;

static bool environment_names_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *value = getenv(variables[i]);

        if (value && *value)
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
    }
    return false;
}

void text_init(bool ascii)
{
    /* SSH forwards locales that the host lacks. Only LC_CTYPE is set, so that numbers keep their point. */
    if (!setlocale(LC_CTYPE, "") && environment_names_utf8())
        setlocale(LC_CTYPE, "C.UTF-8");
    ascii_only = ascii || !equals(nl_langinfo(CODESET), "UTF-8");
}

bool text_is_ascii(void)
{
    return ascii_only;
}

int32_t text_decode(const char **text)
{
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;

    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return TEXT_INVALID;
    int more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    int32_t code = bytes[0] & 0x3f >> more;
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return TEXT_INVALID;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return TEXT_INVALID;
    *text += more;
    return code;
}

bool text_is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* One character as it is shown. */
struct shown {
    char bytes[12];
    int length, cells;
};

static struct shown show_next(const char **text)
{
    const char *start = *text;
    struct shown shown = {{*start}, 1, 1};

    if (*start >= ' ' && *start <= '~') {
        ++*text;
        return shown;
    }
    int32_t code = text_decode(text);
    if (!ascii_only && !text_is_control(code) && wcwidth(code) >= 0) {
        shown.length = (int)(*text - start);
        shown.cells = wcwidth(code);
        memcpy(shown.bytes, start, (size_t)shown.length);
        return shown;
    }
    if (code == '\n' || code == '\t' || code == '\r')
        shown.length = sprintf(shown.bytes, "\\%c", code == '\n' ? 'n' : code == '\t' ? 't' : 'r');
    else if (code < 0x80)
        shown.length = sprintf(shown.bytes, "\\x%02x", (uint8_t)*start);
    else
        shown.length = sprintf(shown.bytes, code > 0xffff ? "\\U%08x" : "\\u%04x", (unsigned)code);
    shown.cells = shown.length;
    return shown;
}

int text_fit(char *out, size_t size, const char *text, int cells)
{
    const char *ellipsis = glyph("…", "~");
    size_t length = 0, cut_length = 0;
    int used = 0, cut_used = 0;

    *out = '\0';
    if (cells <= 0)
        return 0;
    while (*text) {
        struct shown next = show_next(&text);

        if (used + next.cells > cells || length + (size_t)next.length + sizeof "…" > size) {
            memcpy(out + cut_length, ellipsis, strlen(ellipsis) + 1);
            return cut_used + 1;
        }
        memcpy(out + length, next.bytes, (size_t)next.length);
        length += (size_t)next.length;
        used += next.cells;
        if (used < cells) {
            cut_length = length;
            cut_used = used;
        }
    }
    out[length] = '\0';
    return used;
}

int text_width(const char *text)
{
    int cells;
    const char *start = text;

    while (*text >= ' ' && *text <= '~')
        text++;
    for (cells = (int)MIN(text - start, 1 << 30); *text && cells < 1 << 30;)
        cells += show_next(&text).cells;
    return cells;
}

size_t text_prefix(const char *text, int cells)
{
    const char *fits = text;

    for (const char *next = text; *next && (cells -= show_next(&next).cells) >= 0;)
        fits = next;
    return (size_t)(fits - text);
}

size_t text_wrap(const char *text, int cells)
{
    const char *fits = text, *after_space = NULL;

    for (const char *next = text; *next; fits = next) {
        if (*next == '\n')
            return (size_t)(next + 1 - text);
        cells -= show_next(&next).cells;
        if (cells < 0 && fits != text)
            return (size_t)((after_space && 2 * (after_space - text) > fits - text ? after_space : fits) - text);
        after_space = *fits == ' ' ? next : after_space;
    }
    return (size_t)(fits - text);
}

void text_print(FILE *out, const char *text)
{
    while (*text) {
        if (*text >= ' ' && *text <= '~') {
            putc_unlocked(*text++, out);
            continue;
        }
        struct shown next = show_next(&text);
        for (int i = 0; i < next.length; i++)
            putc_unlocked(next.bytes[i], out);
    }
}

bool is_one_of(const char *text, const char *words)
{
    size_t length = strlen(text);

    for (const char *at = words; length && (at = strstr(at, text)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]) && !strchr(text, ' '))
            return true;
    return false;
}
