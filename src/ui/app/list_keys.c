/* The keys of every table, of every tree, and of its flame graph. */
#include <limits.h>

#include "ui/app/list.h"

static void move_by(struct app *app, void *self, int rows)
{
    struct list *list = self;

    list_select_visible(list, (size_t)MAX((int64_t)list->at + rows, 0));
}

static void move_by_page(struct app *app, void *self, int direction)
{
    struct list *list = self;
    int rows = direction * MAX(list->rows_area.height - 1, 1);

    list->place.top = (size_t)MAX((int64_t)list->place.top + rows, 0);
    move_by(app, list, rows);
}

/* Steps through the columns on screen, and the table's own order between the last and the first. */
static void sort_by_next(struct app *app, void *self, int direction)
{
    struct list *list = self;
    int64_t choices = list->table ? (int64_t)list->table->column_count + 1 : 1, column = list->sort.column;

    if (list->keeps_order)
        return;
    do
        column = (column + choices + direction) % choices;
    while (column && !list->widths[column - 1]);
    list->sort = (struct list_sort){column, false};
    list->wants_top = !list->table || !list->table->is_tree;
}

static void reverse(struct app *app, void *self, int argument)
{
    struct list *list = self;

    list->sort.reversed = list->sort.column && !list->sort.reversed;
    list->wants_top = list->sort.column && list->table && !list->table->is_tree;
    if (!list->sort.column)
        app_say(app, "Choose a column to sort by first, with < or >");
}

static void toggle(struct app *app, void *self, int argument)
{
    struct list *list = self;

    if (list_length(list)) {
        list_set_open(list, list_selected(list), !list_is_open(list, list_selected(list)));
        list_refold(list);
    }
}

static void unfold_or_descend(struct app *app, void *self, int argument)
{
    struct list *list = self;

    if (!list_length(list) || !list_has_children(list, list_selected(list)))
        return;
    if (list_is_open(list, list_selected(list)))
        move_by(app, list, 1);
    else
        toggle(app, list, 0);
}

static void fold_or_ascend(struct app *app, void *self, int argument)
{
    struct list *list = self;
    size_t row = list_selected(list), above = list->at;

    if (!list_length(list))
        return;
    if (list_has_children(list, row) && list_is_open(list, row)) {
        toggle(app, list, 0);
        return;
    }
    while (above > 0 && table_depth(list->table, list_row_at(list, above)) >= table_depth(list->table, row))
        above--;
    list_select_visible(list, above);
}

static void open_hot_path(struct app *app, void *self, int argument)
{
    if (!list_length(self))
        return;

    size_t row = list_selected(self);

    list_open_hot_path(self, row);
    /* Nothing lies below the selection, so the user means the whole tree's. */
    if (list_selected(self) == row)
        list_open_hot_path(self, 0);
}

static void fold_all(struct app *app, void *self, int argument)
{
    struct list *list = self;

    list->open_depth = list->open_depth > 1 || list->folds.count ? 1 : INT64_MAX;
    idmap_free(&list->folds);
    list_refold(list);
}

void flame_toggle(struct app *app, void *self, int argument)
{
    struct list *list = self;

    list->wants_flame = !list->wants_flame;
    flame_set_table(&list->flame, NULL);
}

static void step_beside(struct app *app, void *self, int direction)
{
    struct list *list = self;

    list_select_row(list, flame_neighbour(&list->flame, list_selected(list), direction));
}

static void step_level(struct app *app, void *self, int goes_down)
{
    struct list *list = self;

    list_select_row(list, (goes_down ? flame_widest_child : flame_parent)(&list->flame, list_selected(list)));
}

static void zoom_in(struct app *app, void *self, int argument)
{
    struct list *list = self;

    if (list->flame.nodes.items[list_selected(list)].width > 0)
        flame_zoom(&list->flame, list_selected(list));
}

static void zoom_out(struct app *app, void *self, int all_the_way)
{
    struct flame *flame = &((struct list *)self)->flame;

    if (all_the_way)
        flame_zoom(flame, FLAME_TOP);
    else
        flame_zoom_out(flame);
}

static void recolour(struct app *app, void *self, int argument)
{
    flame_next_colouring(&((struct list *)self)->flame);
}

/* clang-format off */
static const struct binding list_bindings[] = {
    {{KEY_UP, 'k', KEY_WHEEL_UP},     move_by,      -1,       "Previous row", NULL},
    {{KEY_DOWN, 'j', KEY_WHEEL_DOWN}, move_by,      1,        "Next row", NULL},
    {{KEY_PPAGE},                     move_by_page, -1,       "Previous page", NULL},
    {{KEY_NPAGE},                     move_by_page, 1,        "Next page", NULL},
    {{KEY_HOME, 'g'},                 move_by,      -INT_MAX, "First row", NULL},
    {{KEY_END, 'G'},                  move_by,      INT_MAX,  "Last row", NULL},
    {{'>'},                           sort_by_next, 1,        "Sort by the next column", "</> sort"},
    {{'<'},                           sort_by_next, -1,       "Sort by the previous column", NULL},
    {{'I'},                           reverse,      0,        "Invert the order", NULL},
};

static const struct binding tree_bindings[] = {
    {{KEY_RIGHT, 'l'}, unfold_or_descend, 0, "Unfold, then go to the first child", "h/l fold"},
    {{KEY_LEFT, 'h'},  fold_or_ascend,    0, "Fold, then go to the parent", NULL},
    {{' '},            toggle,            0, "Fold or unfold", NULL},
    {{'*', 'x'},       open_hot_path,     0, "Expand the hot path, down to the longest op", "* hot path"},
    {{'z'},            fold_all,          0, "Fold everything; again, unfold everything", NULL},
};

static const struct binding flame_offer_bindings[] = {
    {{'F'}, flame_toggle, 0, "Show the tree as a flame graph", "F flame"},
};

static const struct binding flame_bindings[] = {
    {{'w', '+', KEY_WHEEL_UP},   zoom_in,       0,  "Zoom in on the selection", "w/s zoom"},
    {{'s', '-', KEY_WHEEL_DOWN}, zoom_out,      0,  "Zoom out by a level", NULL},
    {{'0'},                      zoom_out,      1,  "Show the whole tree", NULL},
    {{'F'},                      flame_toggle,  0,  "Back to the table, with the same selection", "F table"},
    {{'K'},                      recolour,      0,  "Colour by change, class, utilization or name", "K colour"},
    {{KEY_LEFT, 'h'},            step_beside,   -1, "The box to the left", NULL},
    {{KEY_RIGHT, 'l'},           step_beside,   1,  "The box to the right", NULL},
    {{KEY_UP, 'k'},              step_level,    0,  "Up to the parent", NULL},
    {{KEY_DOWN, 'j'},            step_level,    1,  "Down to the widest child", NULL},
    {{'*', 'x'},                 open_hot_path, 0,  "Down the hot path, to the longest op", NULL},
};
/* clang-format on */

const struct keymap list_keymap = KEYMAP("Tables", list_bindings);
const struct keymap tree_keymap = KEYMAP("Trees", tree_bindings);
const struct keymap flame_offer_keymap = KEYMAP("Trees of time or memory", flame_offer_bindings);
const struct keymap flame_keymap = KEYMAP("Flame graphs", flame_bindings);
