#include "ui/widgets/menu.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/number.h"

enum { FINDER_WIDTH = 88 };

/* How well typed words fit an item, the best first. */
enum fit { FIT_WHOLE, FIT_START, FIT_WORD, FIT_INSIDE, FIT_REMARK, FIT_LETTERS, FIT_NONE };

static const char *copy(struct menu *menu, const char *text)
{
    return text ? arena_text(&menu->arena, text, strlen(text)) : "";
}

void menu_push(struct menu *menu, struct menu_item item)
{
    const char **texts[] = {&item.name, &item.remark, &item.alias, &item.key};

    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = copy(menu, *texts[i]);
    if (!item.is_hidden)
        vec_push(&menu->offered, menu->items.count);
    vec_push(&menu->items, item);
    /* In the finder, a name with no remark takes that room too. */
    if (*item.remark || !menu->is_finder)
        menu->widest_name = MAX(menu->widest_name, text_width(item.name));
    menu->widest_remark = MAX(menu->widest_remark, text_width(item.remark));
    menu_move(menu, 0);
}

static const struct menu_item *offered_at(const struct menu *menu, int place)
{
    return &menu->items.items[menu->offered.items[place]];
}

const struct menu_item *menu_selected(const struct menu *menu)
{
    return menu->offered.count ? offered_at(menu, menu->selected) : NULL;
}

void menu_move(struct menu *menu, int distance)
{
    int last = (int)menu->offered.count - 1;

    menu->selected = MAX(MIN(menu->selected + distance, last), 0);
    /* An item follows every heading. */
    if (menu->selected < last && menu_selected(menu)->is_heading)
        menu->selected += distance < 0 && menu->selected ? -1 : 1;
}

static bool starts_a_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if (at == text || !isalnum((unsigned char)at[-1]))
            return true;
    return false;
}

/* "krn" of "Kernels". */
static bool abbreviates(const char *text, const char *letters)
{
    if (tolower((unsigned char)*text) != tolower((unsigned char)*letters))
        return false;
    for (; *text && *letters; text++)
        letters += tolower((unsigned char)*text) == tolower((unsigned char)*letters);
    return !*letters;
}

static enum fit fit_of_word(const struct menu_item *item, const char *word)
{
    if (starts_a_word(item->name, word) || starts_a_word(item->alias, word))
        return FIT_WORD;
    if (*item->remark && strcasestr(item->name, word))
        return FIT_INSIDE;
    if (starts_a_word(item->remark, word))
        return FIT_REMARK;
    return *item->remark && abbreviates(item->name, word) ? FIT_LETTERS : FIT_NONE;
}

static enum fit fit_of(const struct menu *menu, const struct menu_item *item)
{
    const char *typed = menu->typed;
    char words[sizeof menu->typed], *rest;
    enum fit worst = FIT_WORD;

    if (!*typed)
        return item->is_hidden ? FIT_NONE : FIT_WHOLE;
    if (item->is_heading || !menu->is_finder)
        return !item->is_heading && strcasestr(item->name, typed) ? FIT_WHOLE : FIT_NONE;
    if (!strcasecmp(item->name, typed) || !strcasecmp(item->alias, typed))
        return FIT_WHOLE;
    if (!strncasecmp(item->name, typed, strlen(typed)) || !strncasecmp(item->alias, typed, strlen(typed)))
        return FIT_START;
    memcpy(words, typed, sizeof words);
    for (const char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        worst = MAX(worst, fit_of_word(item, word));
    return worst;
}

/* A name in full is meant, however unlikely. */
static int rank_of(const struct menu *menu, const struct menu_item *item)
{
    enum fit fit = fit_of(menu, item);

    return fit == FIT_NONE ? -1 : (int)fit + (item->is_unlikely && fit != FIT_WHOLE ? FIT_NONE : 0);
}

static void narrow(struct menu *menu)
{
    menu->offered.count = 0;
    menu->selected = menu->top = 0;
    for (int rank = 0; rank < (menu->is_finder ? 2 * FIT_NONE : 1); rank++)
        for (size_t i = 0; i < menu->items.count; i++)
            if (rank_of(menu, &menu->items.items[i]) == rank)
                vec_push(&menu->offered, i);
    menu_move(menu, 0);
}

bool menu_type(struct menu *menu, const struct input *input)
{
    size_t length = strlen(menu->typed), room = sizeof menu->typed - length;
    int key = input->key;

    if (key == KEY_BACKSPACE && length)
        menu->typed[length - 1] = '\0';
    else if (key == KEY_CONTROL('u'))
        *menu->typed = '\0';
    else if (key == KEY_PASTE)
        snprintf(menu->typed + length, room, "%.*s", (int)room - 1, input->text);
    else if (key >= ' ' && key <= '~' && (length || menu->is_finder || !strchr("jkq", key)))
        snprintf(menu->typed + length, room, "%.*s", room > 1, (char[]){(char)key, '\0'});
    else
        return false;
    narrow(menu);
    return true;
}

static struct rect draw_box(struct rect box, const char *title)
{
    const char *const corners[] = {glyph("╭", "+"), glyph("╮", "+"), glyph("╰", "+"), glyph("╯", "+")};

    for (int line = 0; line < box.height; line++) {
        struct pen pen = pen_in(box, line);

        pen_fill(&pen, STYLE_PLAIN, " ");
    }
    if (box.height < 3 || box.width < 3)
        return box;
    for (int line = 0; line < box.height; line++) {
        int corner = line == 0 ? 0 : line == box.height - 1 ? 2 : -1;

        if (corner >= 0)
            draw_rule((struct rect){box.y + line, box.x + 1, 1, box.width - 2}, line ? "" : title);
        draw_glyph(box.y + line, box.x, STYLE_DIM, corner < 0 ? glyph("│", "|") : corners[corner]);
        draw_glyph(box.y + line, box.x + box.width - 1, STYLE_DIM, corner < 0 ? glyph("│", "|") : corners[corner + 1]);
    }
    return (struct rect){box.y + 1, box.x + 1, box.height - 2, box.width - 2};
}

static void draw_item(const struct menu *menu, int place, int names, struct pen pen)
{
    const struct menu_item *item = offered_at(menu, place);
    bool is_selected = place == menu->selected;
    int plain = is_selected ? STYLE_SELECTED : item->is_unlikely ? STYLE_DIM : STYLE_PLAIN;

    if (item->is_heading) {
        pen_printf(&pen, STYLE_STRONG, " %s", item->name);
        return;
    }
    if (*item->key) {
        pen_right(&pen, plain, " ");
        pen_right(&pen, is_selected ? STYLE_SELECTED : STYLE_ACCENT, item->key);
        pen_right(&pen, plain, " ");
    }
    pen_text(&pen, plain, menu->is_finder ? "   " : " ");
    if (*item->remark) {
        pen_field(&pen, plain, names, item->name);
        pen_printf(&pen, is_selected ? STYLE_SELECTED : STYLE_DIM, "  %s", item->remark);
    } else {
        pen_text(&pen, plain, item->name);
    }
    pen_fill(&pen, plain, " ");
}

void menu_draw(struct menu *menu, const char *title, struct rect area)
{
    int count = (int)menu->offered.count, names = menu->widest_name;
    char heading[256];

    snprintf(heading, sizeof heading, "%s%s%s", title, *menu->typed || menu->is_finder ? ": " : "", menu->typed);

    /* The box keeps its top as it shrinks. */
    int wanted = menu->is_finder ? FINDER_WIDTH : names + menu->widest_remark + 6,
        width = MIN(MAX(wanted, text_width(heading) + 6), area.width),
        tallest = MIN((int)menu->items.count + 2, area.height);
    struct rect inside = draw_box((struct rect){area.y + (area.height - tallest) / 3, area.x + (area.width - width) / 2,
                                                MIN(MAX(count, 1) + 2, tallest), width},
                                  heading);
    struct pen first = pen_in(inside, 0);

    if (!count)
        pen_text(&first, STYLE_DIM, " Nothing has that name");
    names = MIN(names, MAX(inside.width - menu->widest_remark - 4, inside.width / 2));
    menu->height = inside.height;
    menu->top = CLAMP(menu->top, menu->selected - inside.height + 1, menu->selected);
    if (inside.height > 1 && menu->top && menu->top == menu->selected && offered_at(menu, menu->top - 1)->is_heading)
        menu->top--;
    for (int place = menu->top; place < MIN(count, menu->top + inside.height); place++)
        draw_item(menu, place, names, pen_in(inside, place - menu->top));
}

void menu_free(struct menu *menu)
{
    free(menu->items.items);
    free(menu->offered.items);
    arena_free(&menu->arena);
}
