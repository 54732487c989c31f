#include "ui/app/app.h"

#include <stdarg.h>
#include <stdlib.h>

#include "analysis/events/diagnostics.h"
#include "analysis/findings/overview.h"
#include "model/completeness.h"
#include "ui/panes/pane_table.h"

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
    for (size_t i = 0; i < app->panes.count; i++)
        if (equals(app->panes.items[i]->name, name))
            return app->panes.items[i];
    return NULL;
}

static bool shows_memory(const struct pane *pane)
{
    return pane && is_one_of(pane->name, "memory allocations");
}

static void put_on_memory_tab(struct app *app, struct pane *pane)
{
    for (size_t i = MAIN_PANES; i < app->panes.count; i++)
        if (app->panes.items[i] == pane)
            app->panes.items[i] = app->panes.items[PANE_MEMORY];
    app->panes.items[PANE_MEMORY] = pane;
}

void memory_switch(struct app *app, void *self, int argument)
{
    app_show(app, app_pane(app, equals(app->pane->name, "memory") ? "allocations" : "memory"));
}

void app_show(struct app *app, struct pane *pane)
{
    bool is_main = false;

    if (shows_memory(pane))
        put_on_memory_tab(app, pane);
    /* A position among snapshots means nothing in a plan. */
    if (app->pane && equals(app->pane->name, "allocations") != equals(pane->name, "allocations")) {
        app->query.position = UNKNOWN;
        pattern_set(app->query.allocator, "");
    }

    for (size_t i = 0; i < MAIN_PANES; i++)
        is_main |= pane == app->panes.items[i];
    /* The search that lists an op's events means nothing elsewhere. */
    if (app->search.ops_only && pane != app->pane)
        search_set(app, &(struct search){0});
    app->pane = pane;
    app->last_extra = is_main ? app->last_extra : pane;
    app->on_trail = false;
    app->search_move = SEARCH_STAY;
}

static struct pane *pane_for(const struct report *report)
{
    return report == &roofline_report      ? roofline_pane_new()
           : report == &hlo_report         ? hlo_pane_new()
           : report == &source_report      ? source_pane_new()
           : report == &allocations_report ? allocations_pane_new()
                                           : table_pane_new(report);
}

static bool has_only_snapshots(const struct run *run)
{
    size_t snapshots = 0, programs = 0;

    for (size_t i = 0; i < run->hosts.count; i++) {
        snapshots += host_has_snapshots(run->hosts.items[i]);
        programs += run->hosts.items[i]->programs.count + run->hosts.items[i]->stored.heaps.count;
    }
    return snapshots && !programs;
}

void app_start(struct app *app, const char *pane_name, const char *sort_column, const char *selected_row)
{
    struct diagnostic_rows diagnostics = diagnostics_compute(app->run, &app->arena);

    app->hardware = run_hardware(app->run, &app->arena);
    vec_push(&app->panes, overview_pane_new());
    vec_push(&app->panes, timeline_pane_new());
    vec_push(&app->panes, ops_pane_new());
    vec_push(&app->panes, memory_pane_new());
    vec_push(&app->panes, table_pane_new(&steps_report));
    for (const struct report *const *report = all_reports; *report; report++)
        if (!app_pane(app, (*report)->name) && *report != &op_tree_report)
            vec_push(&app->panes, pane_for(*report));
    if (has_only_snapshots(app->run))
        put_on_memory_tab(app, app_pane(app, "allocations"));
    if (!pane_name)
        pane_name = range_length(app->zoom) ? "timeline" : "overview";
    app_show(app, app_pane(app, equals(pane_name, "op-tree") ? "ops" : pane_name));
    if (app->pane->list) {
        app->pane->list->sort_key = sort_column;
        app->pane->list->wanted_name = selected_row;
    }
    if (app->pane == app->panes.items[PANE_OVERVIEW] || !diagnostics.count)
        return;
    if (diagnostics.items->is.severity != SEVERITY_NOTE)
        app_warn(app, "%s", diagnostics.items->is.message);
    else if (tells_of_other_files(&diagnostics.items->is))
        app_say(app, "%s", diagnostics.items->is.message);
}

void app_update(struct app *app)
{
    step_wish_update(app);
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
    else if (!keymap_run(pane->type->keymap, input->key, app, pane) &&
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
