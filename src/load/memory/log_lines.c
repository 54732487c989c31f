#include "load/memory/log_lines.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"

enum { PART_STRIDE = LONGEST_LOG_LINE * 3 / 4, LONGEST_PREFIX = 120, MOST_RANK_DIGITS = 9 };
#define DIGITS "0123456789"
#define LARGEST_SIZE 0x1p59

/* The first that fits applies: PyTorch's rank is the job's, torchrun's only the machine's, and a process id says least.
 */
/* clang-format off */
static const struct {
    const char *before, *after;
    bool starts_line;
    const char *noun;
} rank_marks[] = {
    {"[rank",    "]:",          false, "rank"},
    {"[default", "]:",          true,  "rank"},    /* torchrun --tee */
    {"[1,",      "]<stderr>:",  true,  "rank"},    /* mpirun --tag-output */
    {"[1,",      "]<stdout>:",  true,  "rank"},
    {"",         ": ",          true,  "rank"},    /* srun -l */
    {" rank=",   " ",           false, "rank"},    /* vLLM's workers */
    {"(Worker_TP", " ",         true,  "rank"},
    {" TP",      "]",           false, "rank"},    /* SGLang's */
    {" TP",      " EP",         false, "rank"},
    {"worker-",  ":",           true,  "worker"},
    {"pid=",     ")",           false, "process"}, /* Ray's */
    {"pid=",     ",",           false, "process"},
};
/* clang-format on */

static struct log_line without_prefix(const char *text)
{
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT(rank_marks); i++) {
        const char *before = rank_marks[i].before;
        const char *mark =
            rank_marks[i].starts_line ? text : memmem(text, strnlen(text, LONGEST_PREFIX), before, strlen(before));

        if (!mark || !starts_with(mark, before) ||
            memmem(text, (size_t)(mark - text), "of memory", strlen("of memory")))
            continue;

        const char *number = mark + strlen(before);
        size_t digits = strspn(number, DIGITS);

        if (digits && digits <= MOST_RANK_DIGITS && starts_with(number + digits, rank_marks[i].after))
            return (struct log_line){number + digits + strlen(rank_marks[i].after), strtol(number, NULL, 10),
                                     rank_marks[i].noun, ""};
    }
    return (struct log_line){text, UNKNOWN, NULL, ""};
}

/* Copies one character, and returns how many bytes it took. Text from a web page has no-break spaces. */
static size_t copy_plain(const uint8_t *bytes, size_t size, char *text, size_t *length)
{
    bool is_no_break = size > 1 && bytes[0] == 0xc2 && bytes[1] == 0xa0;
    size_t taken = 2;

    if (size > 2 && bytes[0] == '\x1b' && bytes[1] == '[') {
        while (taken + 1 < size && (isdigit(bytes[taken]) || bytes[taken] == ';'))
            taken++;
        return taken + 1;
    }
    text[(*length)++] = (char)(is_no_break || bytes[0] < ' ' ? ' ' : bytes[0]);
    return is_no_break ? 2 : 1;
}

bool log_next_line(struct log_lines *lines, struct log_line *line)
{
    struct stream *stream = &lines->stream;
    size_t size = MIN(stream->end - stream->at, LONGEST_LOG_LINE), at = 0, length = 0, unrepeated = 0;
    const uint8_t *bytes = size ? stream_view(stream, (struct extent){stream->at, size}) : NULL;

    if (!bytes)
        return false;
    while (at < size && bytes[at] != '\n' && bytes[at] != '\r') {
        unrepeated = at <= PART_STRIDE ? length : unrepeated;
        at += copy_plain(bytes + at, size - at, lines->text, &length);
    }
    while (length > 0 && lines->text[length - 1] == ' ')
        length--;
    lines->text[length] = '\0';
    stream->at += at == LONGEST_LOG_LINE ? PART_STRIDE : MIN(at + 1, size);
    *line = without_prefix(lines->text + (starts_with(lines->text, "\xef\xbb\xbf") ? 3 : 0));
    line->repeated = lines->text + (at == LONGEST_LOG_LINE ? MIN(unrepeated, length) : length);
    return true;
}

/* Sets the end, if it is a size. */
static int64_t parse_size(const char *text, const char **end)
{
    static const char prefixes[] = "KMGTPE";
    double amount = 0, scale = 1;

    if (!isdigit((unsigned char)*text))
        return UNKNOWN;
    for (; isdigit((unsigned char)*text); text++)
        amount = 10 * amount + (*text - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++)
            amount += (*text - '0') * (scale /= 10);
    text += *text == ' ';

    const char *prefix = *text ? strchr(prefixes, *text) : NULL;

    if (starts_with(text, "bytes"))
        *end = text + strlen("bytes");
    else if (prefix || *text == 'B')
        *end = text + (prefix && starts_with(text + 1, "iB") ? 3 : 1);
    else
        return UNKNOWN;
    return llround(fmin(ldexp(amount, prefix ? 10 * (int)(prefix - prefixes + 1) : 0), LARGEST_SIZE));
}

int64_t size_after(const char *text, const char *words)
{
    const char *at = strstr(text, words), *end;

    return at ? parse_size(at + strlen(words) + strspn(at + strlen(words), " "), &end) : UNKNOWN;
}

int64_t size_before(const char *text, const char *words)
{
    const char *at = strstr(text, words), *start = at, *end = NULL;

    if (!at)
        return UNKNOWN;
    while (start > text && at - start < (ptrdiff_t)strlen(" bytes") && !isdigit((unsigned char)start[-1]))
        start--;
    while (start > text && strchr(DIGITS ".", start[-1]))
        start--;

    int64_t size = parse_size(start, &end);

    return end == at ? size : UNKNOWN;
}
