#include "ui/app/browse.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memo.h"
#include "ui/app/app.h"
#include "ui/app/follow.h"
#include "ui/app/list.h"

/* A job that ends within its grace never shows as "working", and keys that follow it act on its result. */
enum {
    PROGRESS_EVERY_MS = 100,
    JOB_GRACE_MS = 8,
    QUIET_GRACE_MS = 1,
    FIRST_TABLE_GRACE_MS = 300,
    RETRY_EVERY_MS = 1000
};

struct loader {
    struct job job;
    const struct browse_request *request;
    struct run *run;
    unsigned traits;
    uint64_t fingerprint;
    struct error err, earlier; /* earlier: why a watch is still waiting */
};

struct typed_ahead {
    VEC(struct input) keys;
    size_t next;
};

bool browse_has_pane(const char *name)
{
    return equals(name, "timeline") || report_find(name);
}

static void load(struct job *job)
{
    struct loader *loader = (struct loader *)job;
    const struct run_source *source = &loader->request->source;
    struct arena scratch = {0};
    struct request request;

    if (loader->request->watches)
        loader->fingerprint = source->survey(source->what, NULL, &scratch, &job->progress);
    loader->run = source->load(
        source->what,
        &(struct opening){.held = *loader->request->query.scope.host ? loader->request->query.scope.host : NULL,
                          .aligns = loader->request->aligns},
        &job->progress, &loader->err);
    if (!loader->run)
        return;
    loader->traits = run_traits(loader->run);

    bool in_scope =
        request_open(&request, loader->run, &loader->request->query, &scratch, &job->progress, &loader->err);
    if (!request_close(&request, &loader->err) || !in_scope) {
        run_free(loader->run);
        loader->run = NULL;
    }
    arena_free(&scratch);
}

static void draw_progress(const struct loader *loader)
{
    struct rect screen = {0, 2, LINES, MAX(COLS - 4, 0)};
    uint64_t total = loader->job.progress.total, done = loader->job.progress.done;
    struct pen title = pen_in(screen, LINES / 3), bar = pen_in(screen, LINES / 3 + 1),
               hint = pen_in(screen, LINES / 3 + 3);

    erase();
    curs_set(0);
    pen_text(&title, STYLE_STRONG, loader->earlier.kind ? "Waiting for a profile in" : "Loading");
    for (const char *const *word = loader->request->arguments; *word; word++)
        pen_printf(&title, STYLE_STRONG, " %s", *word);
    if (loader->earlier.kind && !total) {
        pen_text(&bar, STYLE_DIM, loader->earlier.message);
    } else if (done) {
        pen_printf(&bar, STYLE_PLAIN, "%s of %s  ", format_bytes((int64_t)done).text,
                   format_bytes((int64_t)total).text);
        pen_bar(&bar, STYLE_BLUE, bar.end - bar.x, ratio((double)done, (double)total));
    } else if (total) {
        pen_printf(&bar, STYLE_PLAIN, "%s so far", format_bytes((int64_t)total).text);
    }
    pen_text(&hint, STYLE_ACCENT, "q");
    pen_text(&hint, STYLE_DIM, " cancel");
    terminal_flush();
}

/* False if the user would rather not wait. Other keys are kept for the viewer. */
static bool wait_for_load(struct loader *loader, int job_fd, struct typed_ahead *typed)
{
    int64_t next_frame = milliseconds_now() + PROGRESS_EVERY_MS;

    while (!job_reap(job_fd)) {
        for (struct input input; terminal_read(&input);) {
            if (input.key == 'q' && !typed->keys.count)
                return false;
            if (input.key != KEY_RESIZE && input.key != KEY_ESCAPE)
                vec_push(&typed->keys, input);
        }
        if (milliseconds_now() >= next_frame) {
            draw_progress(loader);
            next_frame = milliseconds_now() + PROGRESS_EVERY_MS;
        }
        if (!terminal_wait(job_fd, (int)MAX(next_frame - milliseconds_now(), 0)))
            return false;
    }
    return true;
}

/* Under --watch, a directory with nothing readable in it yet is no error. */
static bool load_first(struct loader *loader, const int job_pipe[2], struct typed_ahead *typed)
{
    for (;;) {
        job_start(&loader->job, job_pipe[1]);
        if (!wait_for_load(loader, job_pipe[0], typed))
            return false;
        if (!loader->request->watches || loader->err.kind != ERROR_IO)
            return true;
        *loader = (struct loader){.job.run = load, .request = loader->request, .earlier = loader->err};
        draw_progress(loader);
        if (!terminal_wait(job_pipe[0], RETRY_EVERY_MS))
            return false;
    }
}

static bool next_key(struct typed_ahead *typed, struct input *input)
{
    if (typed->next == typed->keys.count)
        return terminal_read(input);
    *input = typed->keys.items[typed->next++];
    return true;
}

/* Brings the pane up to date, and lets quick jobs finish. */
static void settle(struct app *app, int grace_ms)
{
    int64_t started = milliseconds_now();

    slots_collect(app);
    app_update(app);
    while (app->jobs_running) {
        int64_t left = MIN(app->job_started_at, started) - milliseconds_now() +
                       (app->jobs_running > app->quiet_jobs ? grace_ms : QUIET_GRACE_MS);

        if (left <= 0 || !job_wait(app->job_pipe[0], (int)left))
            return;
        slots_collect(app);
        app_update(app);
    }
}

/* Drawing reads the selected event's arguments, so it may be what finds that a file has changed. */
static void draw_frame(struct app *app)
{
    struct error err;

    app_draw(app);
    if (!*app->message && !app->prompt.label && !run_check_files(app->run, &err)) {
        app_warn(app, "%s; r loads it again", err.message);
        app_draw(app);
    }
    terminal_flush();
}

/* Every waiting key is handled before one frame is drawn, so a held key never queues frames on a slow link. */
static void run_loop(struct app *app, struct typed_ahead *typed)
{
    bool stale = true;

    do {
        int quiet_jobs = app->reload.slot.is_quiet && slot_is_working(&app->reload.slot), jobs = app->jobs_running;

        /* A look at the directory that finds nothing new draws nothing. */
        stale |= slots_collect(app) && jobs > quiet_jobs;
        for (struct input input; !app->quit && next_key(typed, &input); stale = true) {
            settle(app, JOB_GRACE_MS);
            if (app->pane->list && !app->pane->list->table)
                settle(app, FIRST_TABLE_GRACE_MS);
            app_key(app, &input);
        }
        stale |= follow_update(app);
        stale |= reload_update(app);
        if (stale && !app->quit && terminal_is_ready()) {
            settle(app, JOB_GRACE_MS);
            if (reload_update(app))
                settle(app, JOB_GRACE_MS);
            draw_frame(app);
            /* Drawing may bring tracks into view that have yet to be built. */
            app_update(app);
            stale = false;
        }
    } while (!app->quit && terminal_wait(app->job_pipe[0],
                                         app->reload.following ? follow_patience(app) : reload_patience(&app->reload)));
}

bool browse(const struct browse_request *request, struct error *err)
{
    struct loader loader = {.job.run = load, .request = request};
    struct app app = {
        .query = request->query, .arguments = request->arguments, .zoom = request->zoom, .sources = request->sources};
    struct typed_ahead typed = {0};
    struct following following;

    if (pipe2(app.job_pipe, O_CLOEXEC) != 0 || fcntl(app.job_pipe[0], F_SETFL, O_NONBLOCK) != 0)
        fatal("cannot make a pipe");
    if (!terminal_open(err))
        return false;
    draw_init();
    memo_only_peek(true);
    bool loaded = load_first(&loader, app.job_pipe, &typed);
    if (loaded && loader.run) {
        app.run = loader.run;
        app.traits = loader.traits;
        app.reload = (struct reload){.request = request, .shown = loader.fingerprint, .aligns = request->aligns};
        pattern_set(app.reload.held, request->query.scope.host);
        if (request->series)
            follow_start(&app, &following, request->series);
        app_start(&app, request->pane, request->sort, request->select);
        if (app.pane->list)
            app.pane->list->wants_flame = request->starts_on_flame;
        if (request->warning)
            app_warn(&app, "%s", request->warning);
        run_loop(&app, &typed);
        follow_end(&app);
    }
    memo_only_peek(false);
    terminal_close();
    /* Nobody should wait for work that they have walked away from; the loader may even be blocked on a pipe. */
    if (!loaded || app.jobs_running || app.reload.state == RELOAD_LOADING)
        _exit(0);
    *err = loader.err;
    app_free(&app);
    reload_free(&app.reload);
    run_free((struct run *)app.run);
    free(typed.keys.items);
    return !err->kind;
}
