#include "ui/widgets/card.h"

#include <stdarg.h>
#include <stdlib.h>

#include "names/short_names.h"

enum { GAP = 2, WIDEST_LABEL = 24, LINE_BYTES = 4096 };

static const char *copy(struct card *card, const char *text)
{
    return text ? arena_text(&card->arena, text, strlen(text)) : NULL;
}

void card_add(struct card *card, const char *label, const char *value)
{
    if (value && *value)
        vec_push(&card->entries, (struct card_entry){copy(card, label), copy(card, value)});
}

void card_printf(struct card *card, const char *label, const char *format, ...)
{
    char value[LINE_BYTES];
    va_list args;

    va_start(args, format);
    vsnprintf(value, sizeof value, format, args);
    va_end(args);
    card_add(card, label, value);
}

void card_set_title(struct card *card, const char *title)
{
    const char *whole = copy(card, title);

    card->title = whole ? op_short_name(whole, &card->arena) : NULL;
    card->whole_title = card->title != whole ? whole : NULL;
}

void card_free(struct card *card)
{
    free(card->entries.items);
    arena_free(&card->arena);
    *card = (struct card){0};
}

void card_draw_flowed(const struct card *card, struct rect area)
{
    struct pen pen = pen_in(area, 0);
    int line = 0;

    for (size_t i = 0; i < card->entries.count; i++) {
        const struct card_entry *entry = &card->entries.items[i];

        if (!entry->label)
            continue;
        int width = MIN(text_width(entry->label) + 1 + text_width(entry->value), area.width - 1);
        /* A long value is cut rather than leave over half of a line empty. */
        if (pen.x > area.x && pen.end - pen.x <= MIN(width, area.width * 2 / 3))
            pen = pen_in(area, ++line);
        if (line >= area.height)
            return;
        pen.x++;
        pen_printf(&pen, STYLE_DIM, "%s ", entry->label);
        pen_text(&pen, STYLE_PLAIN, entry->value);
        pen.x += GAP - 1;
    }
}

int card_draw_whole(const struct card *card, struct rect area, int first_line)
{
    int labels = 0, line = -first_line;

    for (size_t i = 0; i < card->entries.count; i++)
        if (card->entries.items[i].label)
            labels = MAX(labels, MIN(text_width(card->entries.items[i].label), MIN(WIDEST_LABEL, area.width / 3)));
    for (size_t i = 0; i < card->entries.count; i++) {
        const struct card_entry *entry = &card->entries.items[i];
        const char *label = entry->label;
        int indent = label ? 1 + labels + GAP : 1;

        line += !label && i;
        for (const char *rest = entry->value; *rest; line++, label = NULL) {
            struct pen pen = pen_in(area, line);
            size_t length = text_wrap(rest, MAX(area.width - indent - 1, 1));

            pen.x++;
            if (label)
                pen_text(&pen, STYLE_ACCENT, label);
            /* A label that is too long for its column gets a line to itself. */
            if (label && text_width(label) > labels)
                continue;
            pen.x = area.x + indent;
            pen_printf(&pen, entry->label ? STYLE_PLAIN : STYLE_STRONG, "%.*s",
                       (int)(length - (rest[length - 1] == '\n')), rest);
            rest += length;
        }
    }
    return line + first_line;
}
