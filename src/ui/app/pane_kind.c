#include "ui/app/pane_kind.h"

#include "ui/app/app.h"
#include "ui/app/follow.h"

static void print_panes(const struct pane_kinds *kinds, bool are_tables, FILE *out)
{
    for (const struct pane_kind *kind = kinds->items; kind < kinds->items + kinds->count; kind++)
        if (kind->keymap && (kind->report != NULL) == are_tables)
            keymap_print(kind->keymap, "\n", out);
}

void pane_kinds_print_keys(const struct pane_kinds *kinds, FILE *out)
{
    keymap_print(&global_keymap, "", out);
    print_panes(kinds, false, out);
    keymap_print(&list_keymap, "\n", out);
    keymap_print(&tree_keymap, "\n", out);
    print_panes(kinds, true, out);
    keymap_print(&follow_keymap, "\n", out);
}
