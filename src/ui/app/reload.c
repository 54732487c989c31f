#include "ui/app/reload.h"

#include <stdlib.h>

#include "ui/app/list.h"

enum { POLL_EVERY_MS = 1000 };

struct errand {
    const struct browse_request *request;
    const char *path;
    const struct run *earlier;
    uint64_t aligns, lists;
    uint64_t turn; /* so that the slot does it again */
    int64_t step;
    char held[PATTERN_SIZE];
    const char *baseline;
};

struct outcome {
    struct run_list runs;
    struct run *run, *baseline;
    unsigned traits;
    uint64_t fingerprint;
    bool has_step;
    struct error err;
};

static const void *look_around(struct request *request, const void *input, size_t size, struct error *err)
{
    const struct errand *errand = input;
    const struct run_source *source = &errand->request->source;
    struct outcome *outcome = arena_new(request->arena, struct outcome, 1);

    outcome->fingerprint =
        source->survey(source->what, errand->lists ? &outcome->runs : NULL, request->arena, request->progress);
    arena_adopt(request->arena, outcome->runs.all.items);
    return outcome;
}

static struct run *load_baseline(const struct errand *errand, struct progress *progress, struct error *err)
{
    const struct run_source *source = &errand->request->source;
    struct opening how = {errand->baseline, *errand->held ? errand->held : NULL, .needs = NEEDS_ALL};

    return source->load_alone(source->what, &how, progress, err);
}

static void add_baseline(struct outcome *outcome, const struct errand *errand, struct progress *progress)
{
    outcome->run->baseline = load_baseline(errand, progress, &outcome->err);
    if (!outcome->run->baseline) {
        run_free(outcome->run);
        outcome->run = NULL;
    }
}

/* The run on show stays as it is in memory. */
static const void *load_only_baseline(struct request *request, const void *input, size_t size, struct error *err)
{
    const struct errand *errand = input;
    struct outcome *outcome = arena_new(request->arena, struct outcome, 1);
    struct progress progress = {0};

    outcome->baseline = errand->baseline ? load_baseline(errand, &progress, &outcome->err) : NULL;
    outcome->run = outcome->baseline || !errand->baseline ? (struct run *)errand->earlier : NULL;
    return outcome;
}

static const void *load_again(struct request *request, const void *input, size_t size, struct error *err)
{
    const struct errand *errand = input;
    struct outcome *outcome = (struct outcome *)look_around(request, input, size, err);
    const struct run_source *source = &errand->request->source;
    struct opening how = {errand->path, *errand->held ? errand->held : NULL, errand->earlier, errand->aligns,
                          .needs = NEEDS_ALL};
    struct query query = query_default();
    struct progress progress = {0};
    struct request probe;
    struct error missing;

    outcome->run = (errand->baseline ? source->load_alone : source->load)(source->what, &how, &progress, &outcome->err);
    if (outcome->run && errand->baseline)
        add_baseline(outcome, errand, &progress);
    outcome->traits = outcome->run ? run_traits(outcome->run) : 0;
    query.scope.step = errand->step;
    outcome->has_step = request_open(&probe, outcome->run, &query, request->arena, &progress, &missing);
    request_close(&probe, &missing);
    return outcome;
}

static bool can_read_again(struct app *app)
{
    for (const char *const *word = app->arguments; *word; word++) {
        if (equals(*word, "-")) {
            app_warn(app, "Standard input can be read only once");
            return false;
        }
    }
    return true;
}

static void begin(struct app *app, enum reload_state state)
{
    if (app->reload.state != RELOAD_LOADING) {
        app->reload.state = state;
        app->reload.step = app->query.scope.step;
        app->reload.keeps_files = app->reload.compares = false;
        if (state == RELOAD_LOADING)
            pattern_set(app->reload.held, app->query.scope.host);
        app->reload.turn++;
    }
}

void reload_now(struct app *app, void *self, int argument)
{
    if (can_read_again(app))
        begin(app, RELOAD_LOADING);
    app->reload.is_asked_for = true;
}

void reload_to_run(struct app *app, const char *path, const char *baseline)
{
    app->reload.wanted = path;
    app->reload.wanted_baseline = baseline;
    reload_now(app, NULL, 0);
}

/* It is, unless the user named several; "#2" or "+" may follow a directory's. */
static bool is_named_by_path(const struct run *run)
{
    return run->files.count && strncmp(run->files.items[0], run->name, strcspn(run->name, "#+")) == 0;
}

/* It is the run on show, even if a newer one has come since. */
static void reopen(struct app *app)
{
    struct reload *reload = &app->reload;

    if (reload->state == RELOAD_LOADING)
        return;
    reload_now(app, NULL, 0);
    pattern_set(reload->held, app->query.scope.host);
    reload->keeps_files = true;
    if (is_named_by_path(app->run))
        reload->wanted = arena_printf(&reload->arena, "%s", app->run->name);
}

static void show_meeting(struct app *app)
{
    struct reload *reload = &app->reload;

    app->focus = (struct focus){.is = {.host = app->run->hosts.items[MIN(reload->late_host, app->run->hosts.count - 1)],
                                       .has_range = true,
                                       .range = reload->meeting}};
    app->focus.is.met_host = app->focus.is.host;
    reload->meeting = (struct range){0};
    app_show(app, app->fronts[TAB_TIMELINE]);
    app->pane->type->reveal(app, app->pane);
}

static const char *first_device(const struct host *host)
{
    for (size_t i = 0; i < host->processes.count; i++)
        if (host->processes.items[i].runs_ops)
            return host->processes.items[i].short_name;
    return "CPU";
}

/* A pattern for either name. */
static const char *either(const char *one, const char *other, struct arena *arena)
{
    char exact[2][PATTERN_SIZE];

    pattern_set_exact(exact[0], one);
    pattern_set_exact(exact[1], other);
    return equals(one, other) ? arena_printf(arena, "%s", exact[0]) : arena_printf(arena, "%s|%s", exact[0], exact[1]);
}

void reload_to_meeting(struct app *app, const struct host *late, const struct host *first, struct range meeting)
{
    struct reload *reload = &app->reload;

    pattern_set(app->query.scope.host, either(late->name, first->name, &reload->arena));
    if (!equals(first_device(late), "CPU"))
        pattern_set(
            app->query.scope.device,
            arena_printf(&reload->arena, "%s|CPU", either(first_device(late), first_device(first), &reload->arena)));
    for (reload->late_host = 0; app->run->hosts.items[reload->late_host] != late;)
        reload->late_host++;
    reload->meeting = meeting;
    reload->aligns = true;
    if (app->run->is_aligned && !app->run->is_reduced)
        show_meeting(app);
    else
        reopen(app);
}

void reload_pick(struct app *app, void *self, int to_compare)
{
    if (app->reload.state == RELOAD_LOADING || (!to_compare && !can_read_again(app)))
        return;
    begin(app, RELOAD_SURVEYING);
    app->reload.compares = to_compare;
}

void reload_baseline(struct app *app, const char *path)
{
    struct reload *reload = &app->reload;

    if (reload->state == RELOAD_LOADING)
        return;
    begin(app, RELOAD_LOADING);
    reload->wanted_baseline = path;
    reload->compares = reload->keeps_files = reload->is_asked_for = true;
}

void reload_swapped(struct app *app, void *self, int argument)
{
    const struct run *after = app->run, *before = after->baseline;
    struct reload *reload = &app->reload;

    if (!before)
        app_say(app, "There is only one run; C picks another to compare it with");
    else if (reload->following || !is_named_by_path(before) || !is_named_by_path(after))
        app_warn(app, "These runs cannot be opened again by their names, so they stay as they are");
    else if (reload->state != RELOAD_LOADING)
        reload_to_run(app, arena_printf(&reload->arena, "%s", before->name),
                      arena_printf(&reload->arena, "%s", after->name));
}

/* The command that reopens the view names the run that was picked. */
static const char *const *arguments_for(struct reload *reload, const struct run *run)
{
    const char *const *word = reload->request->arguments;

    if (!reload->chosen && !reload->baseline)
        return word;
    reload->arguments.count = 0;
    for (; starts_with(*word, "--") && word[1]; word += 2)
        for (size_t i = 0; i < 2 && !equals(*word, "--run"); i++)
            vec_push(&reload->arguments, word[i]);
    if (run->baseline)
        vec_push(&reload->arguments, reload->baseline ? reload->baseline : *word);
    word += reload->request->is_diff;
    /* A log directory stands for its newest run, which this one need not be, or stay. */
    if (reload->chosen || is_named_by_path(run))
        vec_push(&reload->arguments, reload->chosen ? reload->chosen : run->name);
    else
        for (; *word; word++)
            vec_push(&reload->arguments, *word);
    vec_push(&reload->arguments, NULL);
    return reload->arguments.items;
}

static void carry_view(struct app *app, struct app *old)
{
    for (size_t i = 0; i < app->panes.count; i++) {
        struct pane *pane = app->panes.items[i], *before = app_pane(old, pane->name);

        /* A list that has not been shown since the last load has no table yet, but holds the place from before. */
        if (pane->list && (before->list->table || before->list->returning))
            list_carry(pane->list, before->list);
        if (pane->type->carry)
            pane->type->carry(app, pane, before);
    }
    search_set(app, &old->search);
    /* A pane's own place is in terms of the old run's tracks and buffers. */
    for (size_t i = 0; i < old->trail.count; i++)
        if (!old->trail.items[i].pane->place)
            vec_push(&app->trail,
                     (struct visit){app_pane(app, old->trail.items[i].pane->name), old->trail.items[i].query,
                                    .list_place = old->trail.items[i].list_place});
}

static void replace_run(struct app *app, const struct outcome *outcome)
{
    struct app old = *app;

    old.reload.chosen = old.reload.keeps_files ? old.reload.chosen : old.reload.wanted;
    old.reload.baseline = old.reload.wanted_baseline;
    *app = (struct app){.run = outcome->run,
                        .traits = outcome->traits,
                        .hides_details = old.hides_details,
                        .sources = old.sources,
                        .zoom = old.zoom,
                        .query = old.query,
                        .reload = old.reload,
                        .job_pipe = {old.job_pipe[0], old.job_pipe[1]}};
    app->arguments = arguments_for(&app->reload, app->run);
    app->query.position = UNKNOWN;
    app->query.scope.step = outcome->has_step ? old.reload.step : UNKNOWN;
    app_start(app, old.pane->name, NULL, NULL);
    carry_view(app, &old);
    if (range_length(app->reload.meeting))
        show_meeting(app);
    if (!*app->message && !app->reload.keeps_files && !app->reload.following)
        app_say(app, "%s %s", equals(old.run->name, app->run->name) ? "Reloaded" : "Opened", app->run->name);
    app_free(&old);
    if (old.run != app->run)
        run_free((struct run *)old.run);
}

static void replace_baseline(struct app *app, const struct outcome *outcome)
{
    struct run *old = outcome->run->baseline;
    unsigned traits = outcome->baseline ? app->traits | RUN_BASELINE : app->traits & ~(unsigned)RUN_BASELINE;

    outcome->run->baseline = outcome->baseline;
    app_show(app, app_pane_of(app, &diff_report));
    replace_run(app, &(struct outcome){.run = outcome->run, .traits = traits});
    if (app->run->baseline && !*app->message)
        app_say(app, "Before: %s. After: %s. A swaps them", run_short_name(app->run->baseline, app->run),
                run_short_name(app->run, app->run->baseline));
    if (old)
        run_free(old);
}

/* A run is loaded once it has looked the same twice, since its files may still be being written. */
static void follow(struct app *app, uint64_t fingerprint)
{
    struct reload *reload = &app->reload;

    if (fingerprint != reload->shown && fingerprint == reload->polled) {
        begin(app, RELOAD_LOADING);
        reload->wanted = NULL;
        reload->is_asked_for = false;
    }
    reload->polled = fingerprint;
}

static bool is_at_rest(const struct app *app)
{
    return !app->jobs_running && !app->prompt.label && !app->overlay.is_open;
}

/* A message starts with a path, and has one line. */
static const char *without_directory(const char *message)
{
    const char *end = strstr(message, ": "), *slash = end ? memrchr(message, '/', (size_t)(end - message)) : NULL;

    return slash && slash + 1 < end ? slash + 1 : message;
}

bool reload_update(struct app *app)
{
    struct reload *reload = &app->reload;
    struct query query = query_default();
    const struct outcome *outcome;
    enum reload_state state;

    if (app->run->is_reduced && reload->state == RELOAD_IDLE && !equals(reload->held, app->query.scope.host))
        reopen(app);
    if (!reload_patience(reload) && !app->overlay.is_open)
        begin(app, RELOAD_POLLING);
    if (!reload_patience(reload))
        reload->next_poll = milliseconds_now() + POLL_EVERY_MS;
    state = reload->state;
    if (state == RELOAD_IDLE)
        return false;
    reload->slot.is_quiet = state == RELOAD_POLLING;

    struct errand errand = {reload->request,
                            reload->wanted,
                            reload->keeps_files ? app->run : NULL,
                            reload->aligns,
                            state == RELOAD_SURVEYING,
                            reload->turn,
                            reload->step,
                            "",
                            reload->wanted_baseline};

    pattern_set(errand.held, reload->held);
    outcome = slot_get(app, &reload->slot,
                       (struct recipe){state != RELOAD_LOADING ? look_around
                                       : reload->compares      ? load_only_baseline
                                                               : load_again,
                                       &query, &errand, sizeof errand});
    if (!slot_is_current(&reload->slot) || (outcome->run && !is_at_rest(app)))
        return false;
    reload->state = RELOAD_IDLE;
    reload->next_poll = milliseconds_now() + POLL_EVERY_MS;
    reload->listed = &outcome->runs;
    if (state == RELOAD_POLLING) {
        follow(app, outcome->fingerprint);
        return reload_update(app);
    }
    reload->shown = state == RELOAD_LOADING && !reload->keeps_files ? outcome->fingerprint : reload->shown;
    if (state == RELOAD_SURVEYING)
        (reload->compares ? baselines_offer : runs_offer)(app, &outcome->runs);
    else if (outcome->run && reload->compares)
        replace_baseline(app, outcome);
    else if (outcome->run)
        replace_run(app, outcome);
    else
        (reload->is_asked_for ? app_warn : app_say)(app, "Not loaded: %s", without_directory(outcome->err.message));
    reload->wanted = reload->chosen;
    reload->wanted_baseline = reload->baseline;
    reload->meeting = (struct range){0};
    return true;
}

int reload_patience(const struct reload *reload)
{
    return reload->request->watches && reload->state == RELOAD_IDLE
               ? (int)MAX(reload->next_poll - milliseconds_now(), 0)
               : -1;
}

void reload_free(struct reload *reload)
{
    slot_clear(&reload->slot);
    free(reload->arguments.items);
    arena_free(&reload->arena);
}
