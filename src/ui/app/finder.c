/* `:` finds a pane or an action by a few letters, and `?` lists both, in the same order. */
#include "base/builder.h"
#include "ui/app/app.h"
#include "ui/app/list.h"

/* A pane's value is its index, and an action's the negative of its key. */
static void choose(struct app *app, int64_t value, const char *name)
{
    if (value < 0) {
        app_press(app, (int)-value);
        return;
    }
    trail_remember(app);
    app_show(app, app->panes.items[value]);
}

static const char *tab_key(enum tab tab, struct arena *arena)
{
    return arena_printf(arena, "%d", tab + 1);
}

static void offer_panes(struct app *app, enum tab tab, struct arena *scratch)
{
    if (!tab_why_unanswered(app, tab) && tab != TAB_TIMELINE)
        menu_add_heading(&app->overlay, tab_question(tab) ? tab_question(tab) : "The whole profile");
    for (size_t i = 0; i < app->panes.count; i++) {
        const struct pane *pane = app->panes.items[i];
        const struct report *report = pane->kind.report;

        if (pane->kind.tab != tab)
            continue;
        menu_add_item(&app->overlay,
                      (struct menu_item){.name = pane->title,
                                         .remark = pane_applies(app, pane) ? pane->kind.about : "not in this profile",
                                         .value = (int64_t)i,
                                         .alias = report ? report->name : NULL,
                                         .key = pane == app->fronts[tab] ? tab_key(tab, scratch) : NULL,
                                         .is_hidden = !pane_is_offered(app, pane),
                                         .is_unlikely = !pane_applies(app, pane)});
    }
}

static void offer_actions(struct app *app, struct arena *scratch)
{
    struct keymaps keymaps = app_keymaps(app);

    for (size_t map = 0; map < keymaps.count; map++) {
        const struct keymap *keymap = keymaps.items[map].keymap;

        if (keymap == &tab_keymap || !app_has(app, keymap->needs))
            continue;
        menu_add_heading(&app->overlay, keymap->title);
        for (size_t i = 0; i < keymap->count; i++) {
            struct binding binding = keymaps_offer(app, &keymaps, map, i);

            binding.keys[1] = 0;
            if (*binding.keys)
                menu_add_item(&app->overlay,
                              (struct menu_item){.name = binding.help,
                                                 .value = -*binding.keys,
                                                 .alias = binding.hint ? strchr(binding.hint, ' ') + 1 : NULL,
                                                 .key = binding_keys(&binding, scratch)});
        }
    }
}

void finder_open(struct app *app, void *self, int argument)
{
    struct arena scratch = {0};

    menu_open(&app->overlay, "Find a pane or an action", choose);
    app->overlay.menu.is_finder = true;
    for (size_t i = 0; i < TABS; i++)
        offer_panes(app, tabs_as_listed[i], &scratch);
    offer_actions(app, &scratch);
    arena_free(&scratch);
}

static void add_questions(const struct app *app, struct card *card)
{
    card_add(card, NULL, "Questions and their panes");
    for (size_t i = 0; i < TABS; i++) {
        enum tab tab = tabs_as_listed[i];
        struct builder text = {0};
        const char *separator = "";

        if (tab_question(tab))
            builder_printf(&text, "%s ", tab_question(tab));
        if (tab_why_unanswered(app, tab))
            builder_printf(&text, "%s(%s)", tab_question(tab) ? "" : "Timeline ", tab_why_unanswered(app, tab));
        for (size_t j = 0; j < app->panes.count; j++) {
            if (app->panes.items[j]->kind.tab == tab && pane_is_offered(app, app->panes.items[j])) {
                builder_printf(&text, "%s%s", separator, app->panes.items[j]->title);
                separator = ", ";
            }
        }
        card_add(card, tab_key(tab, &card->arena), builder_finish(&text, &card->arena));
    }
    card_add(card, "Tab", "The next of these panes; Shift-Tab, the previous");
    card_add(card, ":", "Find any pane or action by a few letters");
}

static void add_keys(const struct app *app, struct card *card)
{
    struct keymaps keymaps = app_keymaps(app);

    for (size_t map = 0; map < keymaps.count; map++) {
        const struct keymap *keymap = keymaps.items[map].keymap;

        if (keymap == &tab_keymap || !app_has(app, keymap->needs))
            continue;
        card_add(card, NULL, keymap->title);
        for (size_t i = 0; i < keymap->count; i++) {
            struct binding binding = keymaps_offer(app, &keymaps, map, i);

            if (*binding.keys)
                card_add(card, binding_keys(&binding, &card->arena), binding.help);
        }
    }
}

void help_open(struct app *app, void *self, int argument)
{
    const struct list *list = app->pane->list;
    const struct table *table = list && !list->keeps_order ? list->table : NULL;
    struct card card = {0};

    card_set_title(&card, "Help");
    add_questions(app, &card);
    add_keys(app, &card);
    card_add(&card, NULL, "Patterns");
    card_add(&card, "gemm|conv", "PCRE2 over names; case counts only if the pattern has a capital");
    card_add(&card, "class:copy",
             "Another field: class, shape, category, provenance, source, or arg (an event's name=value)");
    card_add(&card, "Up Down", "In a prompt, recall earlier patterns");
    card_add(&card, NULL, table ? "Columns" : "");
    for (size_t i = 0; table && i < table->column_count; i++)
        if (table->columns[i].showing != SHOW_NEVER)
            card_add(&card, table->columns[i].title, table->columns[i].help);
    page_open(&app->overlay, &card);
    app->overlay.has_columns = true;
}
