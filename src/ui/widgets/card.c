#include "ui/widgets/card.h"

#include <stdarg.h>
#include <stdlib.h>

#include "names/short_names.h"
#include "names/sources.h"

enum { GAP = 2, WIDEST_LABEL = 24, COLUMN_WIDTH = 48, FEWEST_GRID_LINES = 8, LINE_BYTES = 4096 };

static const char *copy(struct card *card, const char *text)
{
    return text ? arena_text(&card->arena, text, strlen(text)) : NULL;
}

void card_add(struct card *card, const char *label, const char *value)
{
    if (value && *value)
        vec_push(&card->entries, (struct card_entry){copy(card, label), copy(card, value), false});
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

void card_add_stack(struct card *card, const char *label, const char *frames)
{
    card_add(card, label, frames);
    if (frames && *frames)
        vec_last(&card->entries)->is_stack = true;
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

static struct slice next_frame(const char **rest)
{
    struct slice frame = {*rest, strcspn(*rest, "\n")};

    *rest += frame.length + ((*rest)[frame.length] != '\0');
    return frame;
}

/* The innermost frames, on what is left of a line. */
static void draw_frames(struct pen *pen, const char *frames)
{
    char text[LINE_BYTES];

    for (const char *rest = frames; *rest && pen->x < pen->end;) {
        pen_text(pen, STYLE_DIM, rest > frames ? glyph(" ‹ ", " < ") : "");

        struct slice frame = next_frame(&rest);

        snprintf(text, sizeof text, "%.*s", (int)frame.length, frame.start);
        pen_text(pen, STYLE_PLAIN, frame_short_name(text));
    }
}

/* A panel goes through the entries twice, and takes the stacks the second time. NULL for one that it passes over. */
static const struct card_entry *entry_in_turn(const struct card *card, size_t turn)
{
    bool is_second = turn >= card->entries.count;
    const struct card_entry *entry = &card->entries.items[is_second ? turn - card->entries.count : turn];

    return entry->label && entry->is_stack == is_second ? entry : NULL;
}

static void draw_flowed(const struct card *card, struct rect area)
{
    struct pen pen = pen_in(area, 0);
    int line = 0;

    for (size_t turn = 0; turn < 2 * card->entries.count; turn++) {
        const struct card_entry *entry = entry_in_turn(card, turn);

        if (!entry)
            continue;
        int width = MIN(text_width(entry->label) + 1 + text_width(entry->value), area.width - 1);
        /* A long value is cut rather than leave over half of a line empty. */
        if (pen.x > area.x && pen.end - pen.x <= MIN(width, area.width * 2 / 3))
            pen = pen_in(area, ++line);
        if (line >= area.height)
            return;
        pen.x++;
        pen_printf(&pen, STYLE_DIM, "%s ", entry->label);
        if (entry->is_stack)
            draw_frames(&pen, entry->value);
        else
            pen_text(&pen, STYLE_PLAIN, entry->value);
        pen.x += GAP - 1;
    }
}

/* Short entries run down the columns. Each of the others takes the whole width, below them. */
struct grid {
    int columns, column_width, label_width;
    int short_lines, long_lines; /* a stack counts as one */
};

static bool is_short(const struct grid *grid, const struct card_entry *entry)
{
    return !entry->is_stack &&
           1 + MAX(grid->label_width, text_width(entry->label)) + GAP + text_width(entry->value) < grid->column_width;
}

static int value_width(const struct grid *grid, const struct card_entry *entry, int width)
{
    return MAX(width - 2 - MAX(grid->label_width, text_width(entry->label)) - GAP, 1);
}

static struct grid lay_out(const struct card *card, int width)
{
    struct grid grid = {.columns = MAX(width / COLUMN_WIDTH, 1)};
    int shorts = 0;

    grid.column_width = width / grid.columns;
    for (size_t i = 0; i < card->entries.count; i++)
        if (card->entries.items[i].label)
            grid.label_width = MAX(grid.label_width, MIN(text_width(card->entries.items[i].label), WIDEST_LABEL));
    for (size_t i = 0; i < card->entries.count; i++) {
        const struct card_entry *entry = &card->entries.items[i];

        if (entry->label && is_short(&grid, entry))
            shorts++;
        else if (entry->is_stack)
            grid.long_lines++;
        else
            for (const char *rest = entry->value; entry->label && *rest; grid.long_lines++)
                rest += text_wrap(rest, value_width(&grid, entry, width));
    }
    grid.short_lines = (shorts + grid.columns - 1) / grid.columns;
    return grid;
}

static struct pen draw_label(const struct grid *grid, const char *label, bool is_shown, struct pen pen)
{
    pen.x++;
    pen_field(&pen, STYLE_DIM, MAX(grid->label_width, text_width(label)) + GAP, is_shown ? label : "");
    return pen;
}

static void draw_long(const struct grid *grid, const struct card_entry *entry, struct rect *area)
{
    char text[LINE_BYTES];

    for (const char *rest = entry->value; *rest && area->height;) {
        struct pen pen = draw_label(grid, entry->label, rest == entry->value, pen_in(take_top(area, 1), 0));
        struct slice part = {rest, 0};

        if (entry->is_stack)
            part = next_frame(&rest);
        else
            rest += part.length = text_wrap(rest, value_width(grid, entry, area->width));
        snprintf(text, sizeof text, "%.*s", (int)MIN(part.length, strcspn(part.start, "\n")), part.start);
        pen_text_end(&pen, entry->is_stack && frame_is_library(part) ? STYLE_DIM : STYLE_PLAIN, text);
    }
}

void card_draw(const struct card *card, struct rect area)
{
    struct grid grid = lay_out(card, area.width);

    if (area.height < FEWEST_GRID_LINES || grid.short_lines + grid.long_lines > area.height) {
        draw_flowed(card, area);
        return;
    }

    struct rect cells = take_top(&area, grid.short_lines);
    int placed = 0;

    for (size_t turn = 0; turn < 2 * card->entries.count; turn++) {
        const struct card_entry *entry = entry_in_turn(card, turn);

        if (!entry)
            continue;
        if (!is_short(&grid, entry)) {
            draw_long(&grid, entry, &area);
            continue;
        }

        struct pen pen = pen_in(cells, placed % cells.height);

        pen.x += placed++ / cells.height * grid.column_width;
        pen = draw_label(&grid, entry->label, true, pen);
        pen_text(&pen, STYLE_PLAIN, entry->value);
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
