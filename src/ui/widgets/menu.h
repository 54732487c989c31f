/* menu.h - items to choose from, in a box. What is typed narrows them. Starts zeroed. */
#ifndef MENU_H
#define MENU_H
#include "base/arena.h"
#include "ui/term/draw.h"
#include "ui/term/terminal.h"

/* Any text but the name may be NULL. */
struct menu_item {
    const char *name, *remark;
    int64_t value;
    const char *alias; /* another name that finds it */
    const char *key;   /* that does the same */
    bool is_heading;
    bool is_hidden;   /* until what is typed finds it */
    bool is_unlikely; /* so it comes after all others that are found */
};

struct menu {
    VEC(struct menu_item) items;
    VEC(size_t) offered;
    int selected, top, height; /* among those offered */
    int widest_name, widest_remark;
    char typed[64];
    bool is_finder; /* every letter is text, remarks are searched too, and the best match comes first */
    struct arena arena;
};

/* Copies its texts. */
void menu_push(struct menu *menu, struct menu_item item);
/* NULL if nothing is offered. */
const struct menu_item *menu_selected(const struct menu *menu);
void menu_move(struct menu *menu, int distance);
/* False if the key is no part of the text. */
bool menu_type(struct menu *menu, const struct input *input);
void menu_draw(struct menu *menu, const char *title, struct rect area);
void menu_free(struct menu *menu);
#endif
