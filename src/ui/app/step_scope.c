/* Choosing the scope's step: from a menu, or the next or previous one. */
#include "ui/app/app.h"

static const void *find_steps(struct request *request, const void *input, size_t size, struct error *err)
{
    struct step_table *steps = arena_new(request->arena, struct step_table, 1);

    *steps = step_table_compute(request, false);
    return steps;
}

const struct step_table *app_steps(struct app *app)
{
    struct query query = query_default();

    pattern_set(query.scope.host, app->query.scope.host);
    app->steps.is_quiet = app->step_wish == STEP_WISH_NONE;
    return slot_get(app, &app->steps, (struct recipe){find_steps, &query, NULL, 0});
}

const struct run_step *scope_step(const struct app *app, const struct step_table *steps)
{
    for (size_t i = 0; i < steps->step_count; i++)
        if (steps->steps[i].number == app->query.scope.step)
            return &steps->steps[i];
    return NULL;
}

void scope_choose_step(struct app *app, int64_t number, const char *name)
{
    trail_remember(app);
    app->query.scope.step = number;
    app->query.scope.range = ALL_TIME;
}

static void open_menu(struct app *app, const struct step_table *steps)
{
    char remark[64];

    menu_open(&app->overlay, steps->steps->inferred ? "Step (inferred)" : "Step", scope_choose_step);
    menu_add(&app->overlay, "(all)", "", UNKNOWN, false);
    for (const struct run_step *step = steps->steps; step < steps->steps + steps->step_count; step++) {
        snprintf(remark, sizeof remark, "%s%s", format_time(step->duration_ps).text, step->partial ? ", partial" : "");
        menu_add(&app->overlay, step->name, remark, step->number, step == scope_step(app, steps));
    }
}

/* With no step in scope yet, the first that is mostly in the timeline's window. Of steps that share a number, only the
 * first can be the scope. */
static void move_scope(struct app *app, const struct step_table *steps, int direction)
{
    const struct run_step *step = scope_step(app, steps), *last = steps->steps + steps->step_count - 1;
    int64_t before = app->query.scope.step;

    if (!step) {
        for (step = steps->steps; step < last && range_length(app->zoom) &&
                                  range_middle(step->window) < app->zoom.from_ps &&
                                  step->window.until_ps <= range_middle(app->zoom);)
            step++;
        scope_choose_step(app, step->number, NULL);
        return;
    }
    while (step != (direction > 0 ? last : steps->steps)) {
        step += direction;
        app->query.scope.step = step->number;
        if (scope_step(app, steps) == step)
            return;
    }
    app->query.scope.step = before;
    app_say(app, "This is the %s step; X shows them all", direction > 0 ? "last" : "first");
}

void step_wish(struct app *app, void *self, int wish)
{
    app->step_wish = (enum step_wish)wish;
}

void step_wish_update(struct app *app)
{
    enum step_wish wish = app->step_wish;
    const struct step_table *steps = wish ? app_steps(app) : NULL;

    if (!steps || !slot_is_current(&app->steps))
        return;
    app->step_wish = STEP_WISH_NONE;
    if (!steps->step_count)
        app_say(app, "This profile has no steps; in the timeline, m marks any range");
    else if (wish == STEP_WISH_MENU)
        open_menu(app, steps);
    else
        move_scope(app, steps, wish == STEP_WISH_NEXT ? 1 : -1);
}
