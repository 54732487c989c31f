#include "ui/app/follow.h"

#include "base/builder.h"
#include "base/memo.h"
#include "ui/app/app.h"
#include "ui/widgets/vitals_strip.h"

enum { LOOK_EVERY_MS = 100, STRIP_LINES = 2, MOST_TROUBLE_LINES = 3, COUNTDOWN_CAPTURING = -1, COUNTDOWN_STOPPED = -2 };

static struct series *series_of(const struct app *app)
{
    return app->reload.following->repeater.series;
}

static size_t capture_at(const struct series *series, const char *path)
{
    for (size_t i = series->runs.count; path && i--;)
        if (equals(series->runs.items[i].path, path))
            return i;
    return NO_CAPTURE;
}

static size_t on_show(const struct app *app)
{
    return capture_at(series_of(app), app->reload.chosen);
}

static void want(struct app *app, size_t capture, size_t baseline)
{
    struct following *following = app->reload.following;

    following->wanted = capture;
    following->baseline = baseline < capture ? baseline : NO_CAPTURE;
    following->is_held = capture + 1 < series_of(app)->runs.count;
    following->must_load = true;
}

void follow_start(struct app *app, struct following *following, struct series *series)
{
    *following = (struct following){.baseline = NO_CAPTURE};
    /* The overview that is about to open needs the same results, so nobody waits longer for this. */
    memo_only_peek(false);
    repeater_start(&following->repeater, &app->reload.request->source, series, app->run);
    memo_only_peek(true);
    app->reload.following = following;
    app->reload.chosen = app->reload.wanted = series->runs.items->path;
}

static void prune(struct app *app)
{
    const struct following *following = app->reload.following;
    const struct reload *reload = &app->reload;
    struct series *series = series_of(app);
    const size_t used[] = {following->wanted,
                           following->baseline,
                           on_show(app),
                           capture_at(series, reload->baseline),
                           capture_at(series, reload->wanted),
                           capture_at(series, reload->wanted_baseline)};

    for (size_t i = 0; i < series->runs.count; i++)
        series->runs.items[i].is_in_use = false;
    for (size_t i = 0; i < COUNT(used); i++)
        if (used[i] != NO_CAPTURE)
            series->runs.items[used[i]].is_in_use = true;
    series_prune(series);
}

void follow_end(struct app *app)
{
    if (!app->reload.following)
        return;
    repeater_end(&app->reload.following->repeater);
    prune(app);
}

/* Seconds until the next capture, or why there are none. */
static int countdown(const struct following *following)
{
    int patience = series_patience(following->repeater.series);

    return following->repeater.is_working ? COUNTDOWN_CAPTURING
           : patience < 0                 ? COUNTDOWN_STOPPED
                                          : patience / 1000 + 1;
}

bool follow_update(struct app *app)
{
    struct following *following = app->reload.following;

    if (!following || app->quit)
        return false;

    struct series *series = series_of(app);
    size_t known = series->runs.count;
    bool has_ended = repeater_update(&following->repeater);

    if (series->runs.count > known && !following->is_held)
        want(app, known, following->baseline);
    if (following->must_load && app->reload.state == RELOAD_IDLE) {
        following->must_load = false;
        reload_to_run(app, series->runs.items[following->wanted].path,
                      following->baseline == NO_CAPTURE ? NULL : series->runs.items[following->baseline].path);
    }
    if (has_ended)
        prune(app);
    return has_ended || countdown(following) != following->drawn_countdown;
}

int follow_patience(const struct app *app)
{
    const struct following *following = app->reload.following;

    if (!following)
        return -1;
    return following->repeater.is_working || following->must_load ? LOOK_EVERY_MS
                                                                  : series_patience(series_of(app)) % 1000;
}

static struct formatted time_of_day(const struct series_run *run)
{
    struct formatted out = {""};
    struct tm local;

    if (localtime_r(&run->saved_at, &local))
        strftime(out.text, sizeof out.text, "%H:%M:%S", &local);
    return out;
}

static void draw_status(struct app *app, struct pen pen)
{
    struct following *following = app->reload.following;
    const struct series *series = series_of(app);
    const struct series_run *run = &series->runs.items[on_show(app)];
    int seconds = following->drawn_countdown = countdown(following);

    pen_printf(&pen, STYLE_PLAIN, " %zu of %zu", on_show(app) + 1, series->runs.count);
    pen_printf(&pen, STYLE_DIM, " %s", time_of_day(run).text);
    pen_text(&pen, STYLE_ACCENT, run->is_pinned ? " pinned" : "");
    pen_text(&pen, STYLE_ACCENT, following->is_held ? " held" : "");
    if (app->reload.baseline)
        pen_printf(&pen, STYLE_ACCENT, " vs %zu", capture_at(series, app->reload.baseline) + 1);
    if (seconds == COUNTDOWN_CAPTURING)
        pen_text(&pen, STYLE_MATCH_INK, series->is_stopped ? "  stopping" : "  capturing");
    else if (seconds == COUNTDOWN_STOPPED)
        pen_text(&pen, STYLE_WARNING, "  stopped");
    else
        pen_printf(&pen, STYLE_DIM, "  next in %d s", seconds);

    const char *const hints[][2] = {{" Z", series->is_stopped ? " go on " : " stop "},
                                    {" B", " pin "},
                                    {" C", " compare "},
                                    {" O/L", " older/later "}};

    for (size_t i = 0; i < COUNT(hints) && pen.end - pen.x > (int)(strlen(hints[i][0]) + strlen(hints[i][1])); i++) {
        pen_right(&pen, STYLE_DIM, hints[i][1]);
        pen_right(&pen, STYLE_ACCENT, hints[i][0]);
    }
}

int follow_lines(const struct app *app)
{
    if (!app->reload.following)
        return 0;

    const struct error *trouble = &series_of(app)->trouble;
    int lines = 0;

    for (const char *rest = trouble->kind ? trouble->message : ""; *rest; rest += text_wrap(rest, MAX(COLS - 2, 1)))
        lines++;
    return STRIP_LINES + MIN(lines, MOST_TROUBLE_LINES);
}

void follow_draw(struct app *app, struct rect area)
{
    if (!app->reload.following)
        return;

    const struct repeater *repeater = &app->reload.following->repeater;

    vitals_strip_draw(pen_in(take_top(&area, 1), 0), repeater->vitals.items, repeater->vitals.count, on_show(app));
    draw_status(app, pen_in(take_top(&area, 1), 0));
    if (area.height)
        draw_wrapped((struct rect){area.y, 1, area.height, MAX(area.width - 2, 1)}, STYLE_WARNING,
                     repeater->series->trouble.message);
}

static void step_to(struct app *app, void *self, int direction)
{
    struct following *following = self;
    const struct series *series = series_of(app);
    size_t at = following->wanted;

    do
        at += (size_t)direction;
    while (at < series->runs.count && series->runs.items[at].is_deleted);
    if (at < series->runs.count)
        want(app, at, following->baseline);
    else
        app_say(app, direction < 0 ? "No older capture is kept" : "Following the newest capture");
    following->is_held &= direction < 0 || at < series->runs.count;
}

/* It may have gone while the menu was open. */
static bool is_still_kept(struct app *app, int64_t capture)
{
    if (series_of(app)->runs.items[capture].is_deleted)
        app_warn(app, "That capture has just been deleted; B pins one");
    return !series_of(app)->runs.items[capture].is_deleted;
}

static void choose_capture(struct app *app, int64_t capture, const char *name)
{
    if (is_still_kept(app, capture))
        want(app, (size_t)capture, app->reload.following->baseline);
}

static void choose_other(struct app *app, int64_t other, const char *name)
{
    size_t shown = on_show(app);

    if (other == UNKNOWN) {
        want(app, app->reload.following->wanted, NO_CAPTURE);
    } else if (is_still_kept(app, other)) {
        want(app, MAX(shown, (size_t)other), MIN(shown, (size_t)other));
        app->reload.following->is_held = true;
        app->query.scope.step = UNKNOWN;
        app_show(app, app_pane_of(app, &diff_report));
    }
}

static void offer(struct app *app, size_t capture, bool is_current)
{
    const struct series_run *run = &series_of(app)->runs.items[capture];
    const struct vitals *vitals = &app->reload.following->repeater.vitals.items[capture];
    struct builder remark = {0};
    struct arena scratch = {0};

    for (size_t place = 0; place < SHOWN_VITALS; place++)
        builder_printf(&remark, "%s %s  ", vital_label(shown_vital(vitals, place)),
                       vital_text(vitals, shown_vital(vitals, place)).text);
    builder_add(&remark, run->is_pinned ? "pinned" : "");
    menu_add(&app->overlay, arena_printf(&scratch, "%zu at %s", capture + 1, time_of_day(run).text),
             builder_finish(&remark, &scratch), (int64_t)capture, is_current);
    arena_free(&scratch);
}

static void pick(struct app *app, void *self, int argument)
{
    menu_open(&app->overlay, "Captures, newest first", choose_capture);
    for (size_t i = series_of(app)->runs.count; i--;)
        if (!series_of(app)->runs.items[i].is_deleted)
            offer(app, i, i == on_show(app));
}

static void compare(struct app *app, void *self, int argument)
{
    if (series_of(app)->runs.count == 1) {
        app_say(app, "There is no other capture yet");
        return;
    }
    menu_open(&app->overlay, "Compare with", choose_other);
    if (app->reload.baseline)
        menu_add(&app->overlay, "none", "end the comparison", UNKNOWN, false);
    for (size_t i = series_of(app)->runs.count; i--;)
        if (!series_of(app)->runs.items[i].is_deleted && i != on_show(app))
            offer(app, i, false);
}

static void pin(struct app *app, void *self, int argument)
{
    struct series_run *run = &series_of(app)->runs.items[on_show(app)];

    run->is_pinned = !run->is_pinned;
    app_say(app, run->is_pinned ? "Pinned: %s stays" : "No longer pinned: %s", run->path);
}

static void stop_or_go_on(struct app *app, void *self, int argument)
{
    struct series *series = series_of(app);

    series->is_stopped = !series->is_stopped;
    series->trouble.kind = ERROR_NONE;
}

/* clang-format off */
static const struct binding bindings[] = {
    {{'O'}, step_to,       -1, "Show an older capture, and stay on it", NULL},
    {{'L'}, step_to,       1,  "Show a later capture; on the newest, follow again", NULL},
    {{'R'}, pick,          0,  "Pick a capture", NULL},
    {{'C'}, compare,       0,  "Compare this capture with another; L then compares later ones", NULL},
    {{'B'}, pin,           0,  "Pin this capture, so that it is never deleted; or unpin it", NULL},
    {{'Z'}, stop_or_go_on, 0,  "Stop capturing, or go on", NULL},
};
/* clang-format on */

const struct keymap follow_keymap = KEYMAP("Under capture --every", bindings);
