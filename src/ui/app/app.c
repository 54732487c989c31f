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

struct pane *app_pane_of(struct app *app, const struct report *report)
{
    return report ? app_pane(app, report->name) : app->fronts[TAB_TIMELINE];
}

void app_show(struct app *app, struct pane *pane)
{
    if (pane->kind.standing == STANDS_FIRST && pane_applies(app, pane))
        app->fronts[pane->kind.tab] = pane;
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
    app->on_trail = false;
    app->search_move = SEARCH_STAY;
}

static void add_panes(struct app *app, const struct pane_kinds *kinds)
{
    for (const struct pane_kind *kind = kinds->items; kind < kinds->items + kinds->count; kind++) {
        struct pane *pane = (kind->create ? kind->create : kinds->create_plain)(kind);

        pane->kind = *kind;
        pane->title = kind->title_in_pytorch && app_has(app, RUN_PYTORCH) ? kind->title_in_pytorch : kind->title;
        vec_push(&app->panes, pane);
    }
    for (const struct report *const *report = all_reports; *report; report++)
        assert(app_pane_of(app, *report));
    tabs_start(app);
}

void app_start(struct app *app, const char *pane_name, const char *sort_column, const char *selected_row)
{
    struct diagnostic_rows diagnostics = diagnostics_compute(app->run, &app->arena);

    app->hardware = run_hardware(app->run, &app->arena);
    add_panes(app, app->reload.request->kinds);
    if (pane_name && equals(pane_name, diff_report.name) && runs_differ_only_in_memory(app->run))
        pane_name = memory_diff_report.name;
    app_show(app,
             pane_name ? app_pane(app, pane_name) : app->fronts[range_length(app->zoom) ? TAB_TIMELINE : TAB_OVERVIEW]);
    if (app->pane->list) {
        app->pane->list->sort_key = sort_column;
        app->pane->list->wanted_name = selected_row;
    }
    if (!diagnostics.count)
        return;
    if (diagnostics.items->is.severity != SEVERITY_NOTE && app->pane != app->fronts[TAB_OVERVIEW])
        app_warn(app, "%s", diagnostics.items->is.message);
    else if (tells_of_other_files(&diagnostics.items->is))
        app_say(app, "%s", diagnostics.items->is.message);
}

void app_update(struct app *app)
{
    step_wish_update(app);
    app->pane->lines_above = tab_panes_lines(app) + follow_lines(app);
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
    struct pane *pane = app->pane;

    if (!frame_click(app, input) && !(pane->list && list_click(pane->list, input->y, input->x)) && pane->type->click)
        pane->type->click(app, pane, input->y, input->x);
}

void app_key(struct app *app, const struct input *input)
{
    if (input->key == KEY_RESIZE)
        return;
    *app->message = '\0';
    app_update(app);
    if (app->overlay.is_open && !app->overlay.choose && keymap_find(&tab_keymap, input->key))
        overlay_close(&app->overlay);
    if (app->prompt.label)
        prompt_key(app, &app->prompt, input);
    else if (app->overlay.is_open)
        overlay_key(app, &app->overlay, input);
    else if (input->key == KEY_MOUSE)
        click(app, input);
    else if (input->key == KEY_PASTE)
        app_say(app, "Pasted text goes only into a prompt: press / to search for it, or & to filter");
    else
        app_press(app, input->key);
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
