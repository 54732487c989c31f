#include "report/markdown.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"

static void print_part(FILE *out, const char *text, size_t length)
{
    char *part = memcpy(xcalloc(length + 1, 1), text, length);

    text_print(out, part);
    free(part);
}

static void print_fence(FILE *out, size_t length)
{
    while (length--)
        fputc('`', out);
}

static void print_span(FILE *out, const char *text, size_t length, bool in_table)
{
    size_t fence = 1;

    for (size_t i = 0, run = 0; i < length; i++) {
        run = text[i] == '`' ? run + 1 : 0;
        fence = MAX(fence, run + 1);
    }
    print_fence(out, fence);
    fputs(fence > 1 ? " " : "", out);
    for (const char *end = text + length, *pipe; text < end; text = pipe + 1) {
        pipe = memchr(text, '|', (size_t)(end - text));
        print_part(out, text, (size_t)((pipe ? pipe : end) - text));
        if (!pipe)
            break;
        /* A table is cut into cells before its code spans are found. */
        fputs(in_table ? "\\|" : "|", out);
    }
    fputs(fence > 1 ? " " : "", out);
    print_fence(out, fence);
}

void markdown_code(FILE *out, const char *text, bool in_table)
{
    if (*text)
        print_span(out, text, strlen(text), in_table);
}

/* A colon or a dot before a letter may make a link or an emoji; "<" is harmless only before a digit, as in "<0.1%". */
static bool is_plain(const char *word, size_t length)
{
    for (const char *at = word; at < word + length;) {
        int32_t code = text_decode(&at);
        int next = at < word + length ? (uint8_t)*at : 0;

        if (text_is_control(code) || (code >= 0x80 && text_is_ascii()))
            return false;
        if (code >= 0x80 || isalnum(code) || strchr(",;%'\"()/+-=?!", code))
            continue;
        if (!(code == ':' && !next) && !(code == '.' && !isalpha(next)) && !(code == '<' && isdigit(next)))
            return false;
    }
    return strncasecmp(word, "gh-", 3) != 0 && strncasecmp(word, "www.", 4) != 0;
}

/* "-" or "1." would start a list. */
static bool starts_block(const char *word, size_t length)
{
    size_t digits = strspn(word, "0123456789");

    return strspn(word, "-+=") == length || (digits && digits + 1 == length && strchr(".)", word[digits]));
}

void markdown_prose(FILE *out, const char *text, bool in_table)
{
    text += strspn(text, " ");
    for (bool is_first = true; *text; is_first = false) {
        size_t length = strcspn(text, " "), start = 0, end = length;

        /* The sentence's own punctuation stays outside. */
        while (end > 1 && strchr(".,;:", text[end - 1]))
            end--;
        if (*text == '(' && end > 2 && text[end - 1] == ')') {
            start++;
            end--;
        }
        if (is_first && !in_table && starts_block(text, length)) {
            print_span(out, text, length, false);
        } else if (is_plain(text + start, end - start)) {
            print_part(out, text, length);
        } else {
            print_part(out, text, start);
            print_span(out, text + start, end - start, in_table);
            print_part(out, text + end, length - end);
        }
        text += length + strspn(text + length, " ");
        fputs(*text ? " " : "", out);
    }
}
