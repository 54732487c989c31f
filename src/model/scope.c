#include "model/scope.h"

#include "base/text.h"

#define SPECIAL "\\^$.|?*+()[]{}"

const char *const grouping_names[GROUPING_COUNT] = {"program", "category", "provenance", "source", "layer",
                                                    "pass",    "shape",    "class",      "stack",  "role"};

struct query query_default(void)
{
    return (struct query){.scope = {.range = ALL_TIME, .step = UNKNOWN}, .position = UNKNOWN};
}

struct query query_for_scope(const struct query *query)
{
    struct query plain = query_default();

    plain.scope = query->scope;
    return plain;
}

bool query_equals(const struct query *a, const struct query *b)
{
    const struct scope *x = &a->scope, *y = &b->scope;

    return x->range.from_ps == y->range.from_ps && x->range.until_ps == y->range.until_ps && x->step == y->step &&
           equals(x->host, y->host) && equals(x->device, y->device) && equals(x->program, y->program) &&
           equals(x->filter, y->filter) && x->peak_flops == y->peak_flops && x->peak_bandwidth == y->peak_bandwidth &&
           a->memory_space == b->memory_space && a->position == b->position && a->grouping == b->grouping &&
           a->with_idle == b->with_idle && a->by_type == b->by_type && a->with_path == b->with_path &&
           equals(a->allocator, b->allocator) && equals(a->speedups, b->speedups);
}

bool query_add_speedup(struct query *query, const char *speedup)
{
    size_t used = strlen(query->speedups), length = strlen(speedup);

    if (!length || strchr(speedup, '\n') || used + 1 + length >= SPEEDUPS_SIZE)
        return false;
    if (used)
        query->speedups[used++] = '\n';
    memcpy(query->speedups + used, speedup, length + 1);
    return true;
}

bool pattern_set(char pattern[PATTERN_SIZE], const char *text)
{
    size_t length = strlen(text);

    if (length >= PATTERN_SIZE)
        return false;
    memmove(pattern, text, length + 1);
    memset(pattern + length, 0, PATTERN_SIZE - length);
    return true;
}

void pattern_set_exact(char pattern[PATTERN_SIZE], const char *name)
{
    char exact[PATTERN_SIZE] = "^";
    size_t length = 1;

    while (*name) {
        const char *start = name;

        /* No pattern matches an invalid byte. */
        if (length + 8 > PATTERN_SIZE || text_decode(&name) == TEXT_INVALID) {
            pattern_set(pattern, exact);
            return;
        }
        if (strchr(SPECIAL, *start))
            exact[length++] = '\\';
        while (start < name)
            exact[length++] = *start++;
    }
    exact[length] = '$';
    pattern_set(pattern, exact);
}

const char *pattern_plain(const char *pattern, char buffer[PATTERN_SIZE])
{
    char again[PATTERN_SIZE];
    size_t length = 0;

    for (const char *at = pattern + (*pattern == '^'); *at && at[1]; at++) {
        at += *at == '\\';
        buffer[length++] = *at;
    }
    buffer[length] = '\0';
    pattern_set_exact(again, buffer);
    return equals(again, pattern) ? buffer : pattern;
}
