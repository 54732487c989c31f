#include "cli/capturing.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/capture_wait.h"
#include "cli/tell.h"
#include "cli/viewing.h"

#define DEFAULT_LOGDIR "xpview-captures"
enum { DEFAULT_DURATION_MS = 2000 };

static void sum_up_failures(const struct capture *capture, struct error *err)
{
    size_t captured = capture_count(capture, TARGET_CAPTURED);

    if (capture->problem.kind)
        *err = capture->problem;
    else if (captured)
        error_set(err, ERROR_IO, "the run has only %zu of the %zu jobs", captured, capture->target_count);
    else
        error_set(err, ERROR_IO, "nothing was captured");
}

/* What was said on standard error is hidden while the viewer has the screen. */
static const char *first_concern(const struct capture *capture, struct arena *arena)
{
    size_t failed = capture->target_count - capture_count(capture, TARGET_CAPTURED);

    for (size_t i = 0; i < capture->target_count; i++)
        if (capture->targets[i].problem.kind)
            return arena_printf(arena, "%zu of %zu jobs failed. %s", failed, capture->target_count,
                                capture->targets[i].problem.message);
    return capture_warning(capture, arena);
}

static bool view_capture(const struct options *options, const char *path, const char *concern, struct error *err)
{
    struct options of_run = *options;

    of_run.paths.items = &path;
    of_run.paths.count = 1;
    return view_run(&of_run, concern, err);
}

static bool capture_once(const struct options *options, const struct capture_plan *plan, struct error *err)
{
    struct interruptions interruptions;
    struct capture capture;
    struct arena arena = {0};

    interruptions_hold(&interruptions);
    capture_begin(&capture, plan);
    capture_wait(&capture, &interruptions);

    bool is_whole = capture_tell_problems(&capture), has_run = capture.folder.files.count;
    const char *warning = capture_warning(&capture, &arena);

    if (warning)
        tell("warning: ", warning);
    if (has_run) {
        puts(capture.folder.path);
        fflush(stdout);
    }
    interruptions_release(&interruptions);

    bool ok = !has_run || !isatty(STDOUT_FILENO) ||
              view_capture(options, capture.folder.path, first_concern(&capture, &arena), err);

    if (ok && !is_whole)
        sum_up_failures(&capture, err);
    capture_free(&capture);
    arena_free(&arena);
    return ok && is_whole;
}

bool capture_and_view(const struct options *options, struct error *err)
{
    struct addresses addresses = {0};
    struct capture_plan plan = {&addresses, options->target ? options->target : DEFAULT_LOGDIR,
                                options->duration_ms ? options->duration_ms : DEFAULT_DURATION_MS,
                                options->forces_host_events};
    bool ok = check_pane(options, err);

    /* A limit on the size of files then fails the write, which has a message. */
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; ok && i < options->paths.count; i++)
        ok = addresses_add(&addresses, options->paths.items[i], err);
    ok = ok && capture_once(options, &plan, err);
    addresses_free(&addresses);
    return ok;
}
