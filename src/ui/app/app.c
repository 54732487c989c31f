#include "ui/app/app.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>

#include "analysis/diff/memory_diff.h"
#include "analysis/events/diagnostics.h"
#include "analysis/findings/overview.h"
#include "model/completeness.h"
#include "ui/app/follow.h"
#include "ui/app/list.h"

void app_say(struct app *app, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(app->message, sizeof app->message, format, args);
    va_end(args);
    app->message_warns = false;
}

void app_warn(struct app *app, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(app->message, sizeof app->message, format, args);
    va_end(args);
    app->message_warns = true;
}

struct pane *app_pane(struct app *app, const char *name)
{
    for (size_t i = 0; i < app->panes.count; i++) {
        struct pane *pane = app->panes.items[i];

        if (equals(pane->name, name) || (pane->kind.report && equals(pane->kind.report->name, name)))
            return pane;
    }
    return NULL;
}

static void put_on_its_tab(struct app *app, struct pane *pane)
{
    struct pane **tab = &app->panes.items[pane->kind.tab - 1];

    for (size_t i = MAIN_PANES; i < app->panes.count; i++)
        if (app->panes.items[i] == pane)
            app->panes.items[i] = *tab;
    *tab = pane;
}

void tab_switch(struct app *app, void *self, int argument)
{
    for (size_t i = MAIN_PANES; i < app->panes.count; i++) {
        if (app->panes.items[i]->kind.tab == app->pane->kind.tab) {
            app_show(app, app->panes.items[i]);
            return;
        }
    }
}

void app_show(struct app *app, struct pane *pane)
{
    if (pane->kind.tab)
        put_on_its_tab(app, pane);
    /* A position among snapshots means nothing in a plan. */
    if (app->pane && app->pane->kind.walks_snapshots != pane->kind.walks_snapshots) {
        app->query.position = UNKNOWN;
        pattern_set(app->query.allocator, "");
    }
    if (app->pane && pane != app->pane && app->query.grouping >= OP_GROUPINGS)
        app->query.grouping = GROUP_BY_PROGRAM;
    /* The search that lists an op's events means nothing elsewhere. */
    if (app->search.ops_only && pane != app->pane)
        search_set(app, &(struct search){0});
    app->pane = pane;
    app->last_extra = pane->kind.tab ? app->last_extra : pane;
    app->on_trail = false;
    app->search_move = SEARCH_STAY;
}

static void add_pane(struct app *app, struct pane_kind kind)
{
    struct pane *pane = kind.create(&kind);

    pane->kind = kind;
    vec_push(&app->panes, pane);
}

static struct pane_kind kind_for(const struct pane_kinds *kinds, const struct report *report)
{
    for (size_t i = 0; i < kinds->count; i++)
        if (kinds->items[i].report == report)
            return kinds->items[i];
    return (struct pane_kind){.report = report, .create = kinds->create_plain};
}

static void add_panes(struct app *app, const struct pane_kinds *kinds)
{
    for (size_t i = 0; i < kinds->count; i++)
        if (kinds->items[i].tab == ON_TAB(app->panes.count))
            add_pane(app, kinds->items[i]);
    assert(app->panes.count == MAIN_PANES);
    for (const struct report *const *report = all_reports; *report; report++)
        if (!app_pane(app, (*report)->name))
            add_pane(app, kind_for(kinds, *report));
    for (size_t i = MAIN_PANES; i < app->panes.count; i++)
        if (app->panes.items[i]->kind.suits && app->panes.items[i]->kind.suits(app->run))
            put_on_its_tab(app, app->panes.items[i]);
}

void app_start(struct app *app, const char *pane_name, const char *sort_column, const char *selected_row)
{
    struct diagnostic_rows diagnostics = diagnostics_compute(app->run, &app->arena);

    app->hardware = run_hardware(app->run, &app->arena);
    add_panes(app, app->reload.request->kinds);
    if (pane_name && equals(pane_name, diff_report.name) && runs_differ_only_in_memory(app->run))
        pane_name = memory_diff_report.name;
    app_show(app, pane_name ? app_pane(app, pane_name)
                            : app->panes.items[range_length(app->zoom) ? PANE_TIMELINE : PANE_OVERVIEW]);
    if (app->pane->list) {
        app->pane->list->sort_key = sort_column;
        app->pane->list->wanted_name = selected_row;
    }
    if (!diagnostics.count)
        return;
    if (diagnostics.items->is.severity != SEVERITY_NOTE && app->pane != app->panes.items[PANE_OVERVIEW])
        app_warn(app, "%s", diagnostics.items->is.message);
    else if (tells_of_other_files(&diagnostics.items->is))
        app_say(app, "%s", diagnostics.items->is.message);
}

void app_update(struct app *app)
{
    step_wish_update(app);
    app->pane->lines_above = follow_lines(app);
    app->pane->type->update(app, app->pane);
    if (!filter_is_set(&app->matcher.filter))
        app->search_move = SEARCH_STAY;
}

void app_describe(struct app *app, struct card *card)
{
    if (app->pane->type->describe)
        app->pane->type->describe(app, app->pane, card);
    else if (app->pane->list)
        list_describe(app->pane->list, card);
    card_add(card, "In full", card->whole_title);
}

static void click(struct app *app, const struct input *input)
{
    struct pane *pane = app->pane, *tab = input->y == 0 ? app_tab_at(app, input->x) : NULL;

    if (tab)
        app_show(app, tab);
    else if (!(pane->list && list_click(pane->list, input->y)) && pane->type->click)
        pane->type->click(app, pane, input->y, input->x);
}

void app_key(struct app *app, const struct input *input)
{
    struct pane *pane = app->pane;
    struct list *list = pane->list;

    if (input->key == KEY_RESIZE)
        return;
    *app->message = '\0';
    app_update(app);
    if (app->overlay.is_open && !app->overlay.choose &&
        (input->key == KEY_TAB || (input->key >= '1' && input->key <= '9')))
        overlay_close(&app->overlay);
    if (app->prompt.label)
        prompt_key(app, &app->prompt, input);
    else if (app->overlay.is_open)
        overlay_key(app, &app->overlay, input);
    else if (input->key == KEY_MOUSE)
        click(app, input);
    else if (input->key == KEY_PASTE)
        app_say(app, "Pasted text goes only into a prompt: press / to search for it, or & to filter");
    else if (!keymap_run(pane->kind.keymap, input->key, app, pane) &&
             !(app->reload.following && keymap_run(&follow_keymap, input->key, app, app->reload.following)) &&
             !(list && list->table && list->table->is_tree && keymap_run(&tree_keymap, input->key, app, list)) &&
             !(list && keymap_run(&list_keymap, input->key, app, list)))
        keymap_run(&global_keymap, input->key, app, pane);
}

void app_free(struct app *app)
{
    for (size_t i = 0; i < app->panes.count; i++) {
        struct pane *pane = app->panes.items[i];

        if (pane->type->destroy)
            pane->type->destroy(pane);
        if (pane->list)
            list_free(pane->list);
        free(pane);
    }
    slot_clear(&app->steps);
    overlay_close(&app->overlay);
    prompt_free(&app->prompt);
    filter_free(&app->matcher.filter);

    free(app->panes.items);
    free(app->trail.items);
    arena_free(&app->arena);
}
