#include "cli/capturing.h"

#include <unistd.h>

#include "base/text.h"
#include "capture/series.h"
#include "cli/capture_wait.h"
#include "cli/tell.h"
#include "cli/viewing.h"

#define DEFAULT_LOGDIR "xpview-captures"
enum { DEFAULT_DURATION_MS = 2000, DEFAULT_KEEP = 8 };

/* Returns false. */
static bool sum_up_failures(const struct capture *capture, struct error *err)
{
    size_t captured = capture_count(capture, REMOTE_CAPTURED);

    if (capture->problem.kind)
        *err = capture->problem;
    else if (captured)
        error_set(err, ERROR_IO, "the run has only %zu of the %zu jobs", captured, capture->remote_count);
    else
        error_set(err, ERROR_IO, "nothing was captured");
    return false;
}

/* What was said on standard error is hidden while the viewer has the screen. */
static const char *first_concern(const struct capture *capture, struct arena *arena)
{
    size_t failed = capture->remote_count - capture_count(capture, REMOTE_CAPTURED);

    for (size_t i = 0; i < capture->remote_count; i++)
        if (capture->remotes[i].problem.kind)
            return arena_printf(arena, "%zu of %zu jobs failed. %s", failed, capture->remote_count,
                                capture->remotes[i].problem.message);
    return capture_warning(capture, arena);
}

static bool view_capture(const struct options *options, const char *path, const char *concern, struct series *series,
                         struct error *err)
{
    struct options of_run = *options;

    of_run.paths.items = &path;
    of_run.paths.count = 1;
    return view_run(&of_run, concern, series, err);
}

static void print_path(const char *path)
{
    puts(path);
    fflush(stdout);
}

/* False if any job failed. */
static bool take_capture(struct capture *capture, const struct capture_plan *plan, struct interruptions *interruptions)
{
    capture_begin(capture, plan);
    capture_wait(capture, interruptions);
    return capture_tell_problems(capture);
}

/* With no terminal, each run's path is printed as it comes. Returns at a signal, or when it must stop. */
static bool repeat(struct series *series, struct interruptions *interruptions, struct error *err)
{
    while (!interruptions->last && !series->is_stopped && !ferror(stdout) &&
           !interruptions_wait(interruptions, series_patience(series))) {
        struct capture capture;

        take_capture(&capture, series->plan, interruptions);
        if (capture.folder.files.count)
            print_path(capture.folder.path);
        series_add(series, &capture);
        series_prune(series);
        capture_free(&capture);
    }
    if (series->is_stopped && !interruptions->last)
        *err = series->trouble;
    return !series->is_stopped || interruptions->last;
}

/* The first capture is in the foreground in any case, so that a wrong address is an error before the viewer opens. */
static bool run_plan(const struct options *options, const struct capture_plan *plan, struct error *err)
{
    struct series series = {plan, options->every_ms, .keep = options->keep ? options->keep : DEFAULT_KEEP};
    struct interruptions interruptions;
    struct capture capture;
    struct arena arena = {0};

    interruptions_hold(&interruptions);

    bool is_whole = take_capture(&capture, plan, &interruptions), has_run = capture.folder.files.count;
    bool repeats = has_run && options->every_ms, views = has_run && isatty(STDOUT_FILENO), ok = true;
    const char *warning = capture_warning(&capture, &arena);

    if (warning)
        tell("warning: ", warning);
    /* The first of a series may be gone by the time that the viewer ends. */
    if (has_run)
        print_path(repeats && views ? plan->logdir : capture.folder.path);
    if (repeats)
        series_add(&series, &capture);
    if (repeats && !views)
        ok = repeat(&series, &interruptions, err);
    interruptions_release(&interruptions);
    if (views && repeats)
        ok = view_capture(options, series.runs.items->path, warning, &series, err);
    else if (views)
        ok = view_capture(options, capture.folder.path, first_concern(&capture, &arena), NULL, err);
    if (ok && !repeats && !is_whole)
        ok = sum_up_failures(&capture, err);
    capture_free(&capture);
    series_free(&series);
    arena_free(&arena);
    return ok;
}

/* By default a job is traced for at most half of its time. */
static int64_t duration_of(const struct options *options)
{
    if (options->duration_ms)
        return options->duration_ms;
    return options->every_ms ? CLAMP(options->every_ms / 2, 1, DEFAULT_DURATION_MS) : DEFAULT_DURATION_MS;
}

bool capture_and_view(const struct options *options, struct error *err)
{
    struct addresses addresses = {0};
    struct capture_plan plan = {&addresses, options->target ? options->target : DEFAULT_LOGDIR, duration_of(options),
                                options->forces_host_events};
    bool ok = check_pane(options, err);

    /* A limit on the size of files then fails the write, which has a message. */
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; ok && i < options->paths.count; i++)
        ok = addresses_add(&addresses, options->paths.items[i], err);
    ok = ok && run_plan(options, &plan, err);
    addresses_free(&addresses);
    return ok;
}
