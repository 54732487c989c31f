/* Which keys work now: for dispatch, the hint line, the help page and the finder alike. */
#include "ui/app/app.h"
#include "ui/app/follow.h"
#include "ui/app/list.h"

static void add(struct keymaps *keymaps, const struct keymap *keymap, void *self)
{
    if (keymap)
        keymaps->items[keymaps->count++] = (struct active_keymap){keymap, self};
}

struct keymaps app_keymaps(const struct app *app)
{
    struct keymaps keymaps = {0};
    bool is_blank = pane_why_blank(app);
    struct list *list = is_blank ? NULL : app->pane->list;

    add(&keymaps, is_blank ? NULL : app->pane->kind.keymap, app->pane);
    if (app->reload.following)
        add(&keymaps, &follow_keymap, app->reload.following);
    if (list && list_shows_flame(list)) {
        add(&keymaps, &flame_keymap, list);
    } else if (list) {
        add(&keymaps, list_has_flame(list) ? &flame_offer_keymap : NULL, list);
        add(&keymaps, list->table && list->table->is_tree ? &tree_keymap : NULL, list);
        add(&keymaps, &list_keymap, list);
    }
    for (const struct keymap *const *global = global_keymaps; *global; global++)
        add(&keymaps, *global, app->pane);
    return keymaps;
}

void app_press(struct app *app, int key)
{
    struct keymaps keymaps = app_keymaps(app);

    for (size_t i = 0; i < keymaps.count; i++) {
        const struct binding *binding = keymap_find(keymaps.items[i].keymap, key);

        if (binding) {
            binding->run(app, keymaps.items[i].self, binding->argument);
            return;
        }
    }
}

struct binding keymaps_offer(const struct app *app, const struct keymaps *keymaps, size_t map, size_t index)
{
    const struct keymap *keymap = keymaps->items[map].keymap;
    const struct binding *whole = &keymap->bindings[index];
    struct binding left = {{0}, whole->run, whole->argument, whole->help, whole->hint};
    size_t count = 0;

    for (size_t i = 0; app_has(app, keymap->needs) && i < COUNT(whole->keys) && whole->keys[i]; i++) {
        size_t first = 0;

        while (!keymap_find(keymaps->items[first].keymap, whole->keys[i]))
            first++;
        if (first == map)
            left.keys[count++] = whole->keys[i];
    }
    return left;
}

static void print_panes(const struct pane_kinds *kinds, bool are_tables, FILE *out)
{
    for (const struct pane_kind *kind = kinds->items; kind < kinds->items + kinds->count; kind++)
        if (kind->keymap && (kind->report != NULL) == are_tables)
            keymap_print(kind->keymap, "\n", out);
}

void pane_kinds_print_keys(const struct pane_kinds *kinds, FILE *out)
{
    for (const struct keymap *const *global = global_keymaps; *global; global++)
        keymap_print(*global, global == global_keymaps ? "" : "\n", out);
    print_panes(kinds, false, out);
    keymap_print(&list_keymap, "\n", out);
    keymap_print(&tree_keymap, "\n", out);
    keymap_print(&flame_offer_keymap, "\n", out);
    keymap_print(&flame_keymap, "\n", out);
    print_panes(kinds, true, out);
    keymap_print(&follow_keymap, "\n", out);
}
