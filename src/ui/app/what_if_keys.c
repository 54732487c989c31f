/* Asks how much faster the selection would be, and shows the step's path then. */
#include "analysis/path/speedups.h"
#include "ui/app/app.h"

static bool on_factor(struct app *app, enum prompt_event event, const char *text, struct error *err)
{
    struct pane *path = app_pane(app, path_tree_report.name);
    struct query query = app->query;
    struct arena scratch = {0};
    struct speedups speedups;

    if (event != PROMPT_ACCEPTED)
        return true;
    /* What is chosen on the new path comes on top of what made it so. */
    if (app->pane != path)
        *query.speedups = '\0';

    bool fits = query_add_speedup(&query, arena_printf(&scratch, "%s=%s", app->supposed, *text ? text : "2"));
    bool is_valid = speedups_parse(&speedups, query.speedups, err) && !strchr(text, '=');

    speedups_close(&speedups, err);
    arena_free(&scratch);
    if (!fits || speedups.count == MOST_SPEEDUPS)
        return error_set(err, ERROR_USAGE, "that is too long a list of speedups");
    if (!is_valid)
        return error_set(err, ERROR_USAGE, "give a number above 0, or inf");
    trail_remember(app);
    app->query = query;
    app_show(app, path);
    return true;
}

void what_if_ask(struct app *app, const char *target)
{
    if (!target) {
        app_say(app, "Select an op, a class, a node of a tree or a host's call first");
        return;
    }
    app->supposed = arena_text(&app->arena, target, strlen(target));
    prompt_open(&app->prompt, "How many times faster? (Enter for 2, inf removes it) ", "", on_factor);
}

void what_if_open(struct app *app, void *self, int argument)
{
    struct evidence evidence = selected_evidence(app);
    const char *target = evidence.speedup;
    struct arena scratch = {0};

    if (!target && evidence.event_name && (evidence.events_first || !evidence.op || evidence.stands_for_many))
        target = speedup_of_name(evidence.event_name, &scratch);
    else if (!target && evidence.op && !evidence.stands_for_many)
        target = speedup_of_op(evidence.ran_as ? evidence.ran_as : evidence.op, &scratch);
    else if (!target && evidence.track && evidence.event.lane != NONE)
        target = speedup_of_name(track_label(evidence.track, evidence.event)->name, &scratch);
    what_if_ask(app, target);
    arena_free(&scratch);
}

void path_toggle(struct app *app, void *self, int argument)
{
    app->query.with_path = !app->query.with_path;
}
