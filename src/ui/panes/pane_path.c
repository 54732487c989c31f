/* The looks and keys of the critical path, of its tree, and of what-if. */
#include "analysis/path/what_if.h"
#include "ui/panes/pane_parts.h"

static void show_other(struct app *app, void *self, int argument)
{
    bool is_tree = app->pane->kind.report == &path_tree_report;

    trail_remember(app);
    app_show(app, app_pane(app, is_tree ? critical_path_report.name : path_tree_report.name));
}

static void show_cures(struct app *app, void *self, int argument)
{
    trail_remember(app);
    *app->query.speedups = '\0';
    app_show(app, app_pane(app, what_if_report.name));
}

static void drop_speedups(struct app *app, void *self, int argument)
{
    *app->query.speedups = '\0';
}

static void show_new_path(struct app *app, void *self, int argument)
{
    const struct what_if_row *row = list_selected_row(app->pane->list);

    if (!row)
        return;
    trail_remember(app);
    snprintf(app->query.speedups, sizeof app->query.speedups, "%s", row->speedups);
    app_show(app, app_pane(app, path_tree_report.name));
}

static const struct binding path_bindings[] = {
    {{'t'}, show_other, 0, "Roll the path up by kind, class and op", "t roll up"},
};

static const struct binding tree_bindings[] = {
    {{'%'}, what_if_open, 0, "Suppose that the selection is faster as well", "% what if"},
    {{'u'}, drop_speedups, 0, "Undo all speedups", "u undo"},
    {{'w'}, show_cures, 0, "What each usual cure would save", "w cures"},
    {{'t'}, show_other, 0, "The measured path, stretch by stretch", NULL},
};

static const struct binding what_if_bindings[] = {
    {{KEY_RETURN}, show_new_path, 0, "The path that the step would have then", "Enter new path"},
    {{'u'}, drop_speedups, 0, "Undo all speedups, and list the usual cures", "u undo"},
};

const struct keymap path_keymap = KEYMAP("Critical path", path_bindings);
const struct keymap path_tree_keymap = KEYMAP("Path tree", tree_bindings);
const struct keymap what_if_keymap = KEYMAP("What-if", what_if_bindings);

const struct table_look path_look = {.title = "Critical path", .warns = true};
const struct table_look path_tree_look = {.title = "Path", .warns = true};
const struct table_look what_if_look = {.title = "What if", .warns = true};
