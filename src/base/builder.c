#include "base/builder.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void builder_add(struct builder *builder, const char *text)
{
    size_t length = strlen(text);

    vec_reserve(&builder->text, length + 1);
    memcpy(builder->text.items + builder->text.count, text, length + 1);
    builder->text.count += length;
}

void builder_printf(struct builder *builder, const char *format, ...)
{
    va_list args;
    char *text;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        fatal("out of memory");
    va_end(args);
    builder_add(builder, text);
    free(text);
}

void builder_join(struct builder *builder, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        builder_printf(builder, "%s%" PRId64, i ? "," : "", numbers[i]);
}

const char *builder_finish(struct builder *builder, struct arena *arena)
{
    const char *text = arena_text(arena, builder->text.items, builder->text.count);

    free(builder->text.items);
    *builder = (struct builder){0};
    return text;
}

void builder_add_word(struct builder *out, const char *word)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
    bool plain = *word && !word[strspn(word, safe)], has_control = false;

    for (const char *at = word; *at;)
        has_control |= text_is_control(text_decode(&at));
    builder_add(out, plain ? " " : has_control ? " $'" : " '");
    for (const char *at = word; *at; at++) {
        if (has_control && !strchr(safe, *at))
            builder_printf(out, "\\x%02x", (uint8_t)*at);
        else
            builder_printf(out, *at == '\'' ? "'\\%c'" : "%c", *at);
    }
    builder_add(out, plain ? "" : "'");
}
