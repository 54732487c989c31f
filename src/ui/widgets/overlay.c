#include "ui/widgets/overlay.h"

#include <limits.h>

enum { COLUMN_WIDTH = 96 };

void overlay_close(struct overlay *overlay)
{
    card_free(&overlay->card);
    menu_free(&overlay->menu);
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

void menu_add_item(struct overlay *overlay, struct menu_item item)
{
    menu_push(&overlay->menu, item);
}

void menu_add_heading(struct overlay *overlay, const char *heading)
{
    menu_push(&overlay->menu, (struct menu_item){.name = heading, .is_heading = true});
}

void menu_add(struct overlay *overlay, const char *name, const char *remark, int64_t value, bool is_current)
{
    menu_push(&overlay->menu, (struct menu_item){.name = name, .remark = remark, .value = value});
    if (is_current)
        overlay->menu.selected = (int)overlay->menu.offered.count - 1;
}

static void choose_selected(struct app *app, struct overlay *overlay)
{
    /* The choice may open another menu. */
    struct overlay closing = *overlay;
    const struct menu_item *item = menu_selected(&closing.menu);

    *overlay = (struct overlay){0};
    if (item)
        closing.choose(app, item->value, item->name);
    overlay_close(&closing);
}

bool menu_settle(struct app *app, struct overlay *overlay)
{
    size_t count = overlay->menu.items.count;

    if (count <= 1)
        choose_selected(app, overlay);
    return count > 0;
}

static int distance_for(int key, int height)
{
    int page = MAX(height - 1, 1);

    if (key == KEY_UP || key == KEY_WHEEL_UP || key == 'k' || key == KEY_BTAB || key == KEY_CONTROL('p'))
        return -1;
    if (key == KEY_DOWN || key == KEY_WHEEL_DOWN || key == 'j' || key == KEY_TAB || key == KEY_CONTROL('n'))
        return 1;
    if (key == KEY_PPAGE || key == KEY_NPAGE || key == 'b' || key == ' ')
        return key == KEY_PPAGE || key == 'b' ? -page : page;
    if (key == KEY_HOME || key == KEY_END || key == 'g' || key == 'G')
        return key == KEY_HOME || key == 'g' ? -INT_MAX / 2 : INT_MAX / 2;
    return 0;
}

void overlay_key(struct app *app, struct overlay *overlay, const struct input *input)
{
    int key = input->key;

    if (overlay->choose && menu_type(&overlay->menu, input))
        return;
    if (overlay->choose && key == KEY_RETURN) {
        choose_selected(app, overlay);
    } else if (key == KEY_ESCAPE || key == 'q' || key == KEY_BACKSPACE || key == '?' || key == 'v' ||
               key == KEY_RETURN) {
        overlay_close(overlay);
    } else if (overlay->choose) {
        menu_move(&overlay->menu, distance_for(key, overlay->menu.height));
    } else {
        overlay->top += distance_for(key, overlay->height);
        overlay->top = CLAMP(overlay->top, 0, overlay->lines - overlay->height);
    }
}

void overlay_draw(struct overlay *overlay, struct rect area)
{
    int columns = overlay->has_columns ? MAX(area.width / COLUMN_WIDTH, 1) : 1, width = area.width / columns;

    if (overlay->choose) {
        menu_draw(&overlay->menu, overlay->card.title, area);
        return;
    }
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_in(area, line);

        pen_fill(&pen, STYLE_PLAIN, " ");
    }
    draw_rule(take_top(&area, 1), overlay->card.title);
    overlay->height = area.height * columns;
    for (int i = 0; i < columns; i++)
        overlay->lines = card_draw_whole(&overlay->card, (struct rect){area.y, area.x + i * width, area.height, width},
                                         overlay->top + i * area.height);
}

const char *overlay_hints(const struct overlay *overlay)
{
    if (overlay->choose)
        return "Enter choose|type to narrow|Esc close";
    return overlay->top + overlay->height < overlay->lines ? "Space more below|j/k scroll|q close" : "q close";
}
