#include "ui/widgets/overlay.h"

#include <limits.h>
#include <stdlib.h>

void overlay_close(struct overlay *overlay)
{
    card_free(&overlay->card);
    free(overlay->values.items);
    *overlay = (struct overlay){0};
}

void page_open(struct overlay *overlay, struct card *card)
{
    overlay_close(overlay);
    *overlay = (struct overlay){.is_open = true, .card = *card};
    *card = (struct card){0};
}

void menu_open(struct overlay *overlay, const char *title, menu_choose *choose)
{
    overlay_close(overlay);
    *overlay = (struct overlay){.is_open = true, .choose = choose};
    card_set_title(&overlay->card, title);
}

void menu_add(struct overlay *overlay, const char *name, const char *remark, int64_t value, bool is_current)
{
    if (is_current)
        overlay->selected = (int)overlay->values.count;
    card_add(&overlay->card, name, *remark ? remark : " ");
    vec_push(&overlay->values, value);
    overlay->widest_name = MAX(overlay->widest_name, text_width(vec_last(&overlay->card.entries)->label));
    overlay->widest_remark = MAX(overlay->widest_remark, text_width(vec_last(&overlay->card.entries)->value));
}

static bool is_offered(const struct overlay *overlay, size_t item)
{
    return strcasestr(overlay->card.entries.items[item].label, overlay->typed);
}

static int offered_count(const struct overlay *overlay)
{
    int count = 0;

    for (size_t item = 0; item < overlay->values.count; item++)
        count += is_offered(overlay, item);
    return count;
}

static void choose_selected(struct app *app, struct overlay *overlay)
{
    /* The choice may open another menu. */
    struct overlay menu = *overlay;

    *overlay = (struct overlay){0};
    for (size_t item = 0; item < menu.values.count; item++)
        if (is_offered(&menu, item) && menu.selected-- == 0)
            menu.choose(app, menu.values.items[item], menu.card.entries.items[item].label);
    overlay_close(&menu);
}

bool menu_settle(struct app *app, struct overlay *overlay)
{
    size_t count = overlay->values.count;

    if (count <= 1)
        choose_selected(app, overlay);
    return count > 0;
}

static int distance_for(const struct overlay *overlay, int key)
{
    int page = MAX(overlay->height - 1, 1);
    bool has_letters = !overlay->choose;

    if (key == KEY_UP || key == KEY_WHEEL_UP || (has_letters && key == 'k'))
        return -1;
    if (key == KEY_DOWN || key == KEY_WHEEL_DOWN || (has_letters && key == 'j'))
        return 1;
    if (key == KEY_PPAGE || key == KEY_NPAGE || (has_letters && (key == 'b' || key == ' ')))
        return key == KEY_PPAGE || key == 'b' ? -page : page;
    if (key == KEY_HOME || key == KEY_END || (has_letters && (key == 'g' || key == 'G')))
        return key == KEY_HOME || key == 'g' ? -INT_MAX / 2 : INT_MAX / 2;
    return 0;
}

static void menu_key(struct app *app, struct overlay *overlay, const struct input *input)
{
    size_t length = strlen(overlay->typed), room = sizeof overlay->typed - length;
    int key = input->key;

    if (key == KEY_RETURN) {
        choose_selected(app, overlay);
    } else if (!length && (key == 'j' || key == 'k')) {
        overlay->selected += key == 'j' ? 1 : -1;
    } else if (key == KEY_BACKSPACE && length) {
        overlay->typed[length - 1] = '\0';
    } else if (key >= ' ' && key <= '~' && room > 1) {
        overlay->typed[length] = (char)key;
        overlay->selected = 0;
    } else if (key == KEY_PASTE) {
        snprintf(overlay->typed + length, room, "%.*s", (int)room - 1, input->text);
        overlay->selected = 0;
    } else {
        overlay->selected += distance_for(overlay, key);
    }
    int last = offered_count(overlay) - 1;
    overlay->selected = CLAMP(overlay->selected, 0, last);
}

void overlay_key(struct app *app, struct overlay *overlay, const struct input *input)
{
    int key = input->key;

    if (key == KEY_ESCAPE || ((key == 'q' || key == KEY_BACKSPACE) && !*overlay->typed) ||
        (!overlay->choose && (key == '?' || key == 'v' || key == KEY_RETURN))) {
        overlay_close(overlay);
    } else if (overlay->choose) {
        menu_key(app, overlay, input);
    } else {
        overlay->top += distance_for(overlay, key);
        overlay->top = CLAMP(overlay->top, 0, overlay->lines - overlay->height);
    }
}

static void clear_area(struct rect area)
{
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_in(area, line);

        pen_fill(&pen, STYLE_PLAIN, " ");
    }
}

static struct rect draw_box(struct rect box, const char *title)
{
    const char *const corners[] = {glyph("╭", "+"), glyph("╮", "+"), glyph("╰", "+"), glyph("╯", "+")};

    clear_area(box);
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

static void draw_menu(struct overlay *overlay, struct rect area)
{
    const struct card_entry *items = overlay->card.entries.items;
    int names = overlay->widest_name, remarks = overlay->widest_remark, place = 0;
    char title[256];

    snprintf(title, sizeof title, "%s%s%s", overlay->card.title, *overlay->typed ? ": " : "", overlay->typed);
    int width = MIN(MAX(names + remarks + 6, text_width(title) + 6), area.width);
    int height = MIN((int)overlay->values.count + 2, area.height);
    struct rect inside = draw_box(
        (struct rect){area.y + (area.height - height) / 3, area.x + (area.width - width) / 2, height, width}, title);
    names = MIN(names, MAX(inside.width - remarks - 4, inside.width / 2));
    overlay->height = inside.height;
    overlay->top = CLAMP(overlay->top, overlay->selected - inside.height + 1, overlay->selected);
    for (size_t item = 0; item < overlay->values.count && place < overlay->top + inside.height; item++) {
        if (!is_offered(overlay, item) || place++ < overlay->top)
            continue;
        struct pen pen = pen_in(inside, place - 1 - overlay->top);
        bool selected = place - 1 == overlay->selected;
        pen_text(&pen, selected ? STYLE_SELECTED : STYLE_PLAIN, " ");
        pen_field(&pen, selected ? STYLE_SELECTED : STYLE_PLAIN, names, items[item].label);
        pen_printf(&pen, selected ? STYLE_SELECTED : STYLE_DIM, "  %s", items[item].value);
        pen_fill(&pen, selected ? STYLE_SELECTED : STYLE_PLAIN, " ");
    }
}

void overlay_draw(struct overlay *overlay, struct rect area)
{
    if (overlay->choose) {
        draw_menu(overlay, area);
        return;
    }
    clear_area(area);
    draw_rule(take_top(&area, 1), overlay->card.title);
    overlay->height = area.height;
    overlay->lines = card_draw_whole(&overlay->card, area, overlay->top);
}

const char *overlay_hints(const struct overlay *overlay)
{
    if (overlay->choose)
        return "Enter choose|type to narrow|Esc close";
    return overlay->top + overlay->height < overlay->lines ? "Space more below|j/k scroll|q close" : "q close";
}
