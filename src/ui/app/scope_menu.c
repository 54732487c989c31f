/* The menus that narrow the scope to a step, a host, a device or a program. */

#include "ui/app/app.h"

enum part { PART_STEP, PART_HOST, PART_DEVICE, PART_PROGRAM, PART_RANGE, PART_ALL };

static char *pattern_of(struct scope *scope, int64_t part)
{
    return part == PART_HOST ? scope->host : part == PART_DEVICE ? scope->device : scope->program;
}

/* The value is the part, or its negative for "all". */
static void choose_name(struct app *app, int64_t value, const char *name)
{
    char *pattern = pattern_of(&app->query.scope, value < 0 ? -value : value);

    trail_remember(app);
    if (value < 0)
        pattern_set(pattern, "");
    else
        pattern_set_exact(pattern, name);
}

static void offer(struct app *app, struct intern *offered, enum part part, const char *name, const char *remark)
{
    size_t before = offered->all.count;
    char exact[PATTERN_SIZE] = "";

    if (!*name || intern_add(offered, name, strlen(name)) < before)
        return;
    pattern_set_exact(exact, name);
    menu_add(&app->overlay, name, remark, part, equals(exact, pattern_of(&app->query.scope, part)));
}

static void open_names(struct app *app, enum part part, const char *title)
{
    struct intern offered = {0};

    menu_open(&app->overlay, title, choose_name);
    menu_add(&app->overlay, "(all)", "", -(int64_t)part, false);
    for (size_t h = 0; h < app->run->hosts.count; h++) {
        const struct host *host = app->run->hosts.items[h];

        if (part == PART_HOST)
            offer(app, &offered, part, host->name, "");
        for (size_t i = 0; part == PART_DEVICE && i < host->processes.count; i++)
            if (host->processes.items[i].track_count)
                offer(app, &offered, part, host->processes.items[i].short_name, host->processes.items[i].chip);
        for (size_t i = 0; part == PART_PROGRAM && i < host->ops.count; i++)
            offer(app, &offered, part, host->ops.items[i].program, "");
        for (size_t i = 0; part == PART_PROGRAM && i < host->programs.count; i++)
            offer(app, &offered, part, host->programs.items[i].name, "did not run");
    }
    intern_free(&offered);
}

void scope_clear(struct app *app, void *self, int argument)
{
    struct scope whole = query_default().scope;

    trail_remember(app);
    whole.peak_flops = app->query.scope.peak_flops;
    whole.peak_bandwidth = app->query.scope.peak_bandwidth;
    app->query.scope = whole;
}

static void choose_part(struct app *app, int64_t part, const char *name)
{
    if (part == PART_STEP)
        step_wish(app, NULL, STEP_WISH_MENU);
    else if (part == PART_RANGE)
        scope_choose_step(app, UNKNOWN, name);
    else if (part == PART_ALL)
        scope_clear(app, NULL, 0);
    else
        open_names(app, (enum part)part, name);
}

void scope_menu_open(struct app *app, void *self, int argument)
{
    static const char *const items[][2] = {{"Step", "one step"},
                                           {"Host", "one host"},
                                           {"Device", "one device"},
                                           {"Program", "one program"},
                                           {"All time", "no step or range"},
                                           {"Everything", "clear the scope and the filter"}};

    menu_open(&app->overlay, "Scope of every pane", choose_part);
    for (size_t i = 0; i < COUNT(items); i++)
        menu_add(&app->overlay, items[i][0], items[i][1], (int64_t)i, false);
}
