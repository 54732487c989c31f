/* overlay.h - what stands over the pane and takes its keys: a page to read, or a menu to choose from. */
#ifndef OVERLAY_H
#define OVERLAY_H
#include "base/number.h"
#include "ui/widgets/card.h"
#include "ui/widgets/menu.h"

struct app;

typedef void menu_choose(struct app *app, int64_t value, const char *name);

/* Closed when zeroed. */
struct overlay {
    bool is_open;
    struct card card; /* of a menu, only its title */
    int top, height, lines;
    bool has_columns; /* where the screen is wide */

    menu_choose *choose; /* NULL for a page */
    struct menu menu;
};

/* Takes the card. */
void page_open(struct overlay *overlay, struct card *card);
void menu_open(struct overlay *overlay, const char *title, menu_choose *choose);
void menu_add(struct overlay *overlay, const char *name, const char *remark, int64_t value, bool is_current);
void menu_add_item(struct overlay *overlay, struct menu_item item);
void menu_add_heading(struct overlay *overlay, const char *heading);

/* Does not ask about a menu of one item, but chooses it. False, with the menu closed, if it has none. */
bool menu_settle(struct app *app, struct overlay *overlay);

void overlay_key(struct app *app, struct overlay *overlay, const struct input *input);
void overlay_draw(struct overlay *overlay, struct rect area);
const char *overlay_hints(const struct overlay *overlay);
void overlay_close(struct overlay *overlay);
#endif
