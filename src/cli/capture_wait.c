#include "cli/capture_wait.h"

#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/builder.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/tell.h"

enum { BAR_CELLS = 20, REDRAW_EVERY_MS = 100, MOST_NAMED = 3 };

void interruptions_hold(struct interruptions *interruptions)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction inherited;
    sigset_t held;

    sigemptyset(&held);
    for (size_t i = 0; i < COUNT(endings); i++)
        if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&held, endings[i]);
    *interruptions = (struct interruptions){.fd = signalfd(-1, &held, SFD_CLOEXEC)};
    if (interruptions->fd < 0)
        fatal("cannot wait for signals");
    pthread_sigmask(SIG_BLOCK, &held, &interruptions->earlier_mask);
}

bool interruptions_wait(struct interruptions *interruptions, int milliseconds)
{
    struct signalfd_siginfo caught;

    if (poll(&(struct pollfd){interruptions->fd, POLLIN, 0}, 1, milliseconds) <= 0 ||
        read(interruptions->fd, &caught, sizeof caught) != sizeof caught)
        return false;
    interruptions->last = (int)caught.ssi_signo;
    return true;
}

void interruptions_release(struct interruptions *interruptions)
{
    close(interruptions->fd);
    pthread_sigmask(SIG_SETMASK, &interruptions->earlier_mask, NULL);
    if (interruptions->last && interruptions->last != SIGINT) {
        fflush(stdout);
        raise(interruptions->last);
    }
}

static void describe_progress(const struct capture *capture, struct builder *line)
{
    int64_t spent_ms = milliseconds_now() - capture->stage_began_ms, whole_ms = capture->plan->duration_ms;
    size_t jobs = capture_count(capture, capture->stage == CAPTURE_GREETING ? REMOTE_GREETING : REMOTE_CAPTURING);
    const char *plural = jobs == 1 ? "" : "s";

    if (capture->stage == CAPTURE_GREETING) {
        builder_printf(line, "Connecting to %zu job%s", jobs, plural);
    } else if (capture->stage == CAPTURE_TRACING) {
        builder_printf(line, "Capturing %zu job%s ", jobs, plural);
        for (int64_t cell = 0; cell < BAR_CELLS; cell++)
            builder_add(line, cell * whole_ms < spent_ms * BAR_CELLS ? glyph("█", "#") : glyph("░", "."));
        builder_printf(line, " %.1f of %g s; Ctrl-C ends it early", (double)spent_ms / 1000, (double)whole_ms / 1000);
    } else {
        builder_printf(line, "Collecting from %zu job%s: %.1f s, %s so far; Ctrl-C%s gives up", jobs, plural,
                       (double)spent_ms / 1000, format_bytes(capture_bytes_received(capture)).text,
                       capture->was_ended_early ? "" : " twice");
    }
}

/* A line that wrapped could not be drawn over. */
static void draw_progress(const struct capture *capture)
{
    struct winsize size = {0};
    struct builder line = {0};
    struct arena scratch = {0};

    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    describe_progress(capture, &line);

    const char *text = builder_finish(&line, &scratch);

    fprintf(stderr, "\r%.*s\033[K", (int)text_prefix(text, size.ws_col ? size.ws_col - 1 : 79), text);
    arena_free(&scratch);
}

void capture_wait(struct capture *capture, struct interruptions *interruptions)
{
    bool draws = isatty(STDERR_FILENO);

    for (int64_t next_frame = 0; capture->stage != CAPTURE_OVER;) {
        if (draws && milliseconds_now() >= next_frame) {
            draw_progress(capture);
            next_frame = milliseconds_now() + REDRAW_EVERY_MS;
        }
        if (capture_work(capture, interruptions->fd) && interruptions_wait(interruptions, 0))
            (interruptions->last == SIGINT ? capture_end_early : capture_give_up)(capture);
    }
    if (draws)
        fputs("\r\033[K", stderr);
}

bool capture_tell_problems(const struct capture *capture)
{
    for (size_t i = 0; i < capture->remote_count && !capture->problem.kind; i++)
        if (capture->remotes[i].problem.kind)
            tell("", capture->remotes[i].problem.message);
    return capture_count(capture, REMOTE_CAPTURED) == capture->remote_count;
}

const char *capture_warning(const struct capture *capture, struct arena *arena)
{
    struct builder out = {0};
    size_t count = 0;

    for (const struct remote *it = capture->remotes; it < capture->remotes + capture->remote_count; it++)
        if (it->state == REMOTE_CAPTURED && !it->has_host_events && ++count <= MOST_NAMED)
            builder_printf(&out, "%s%s", count > 1 ? ", " : "", it->address->text);
    if (!count)
        return NULL;
    if (count > MOST_NAMED)
        builder_printf(&out, " and %zu more", count - MOST_NAMED);
    builder_add(&out, ": only devices were traced, so annotations and input are missing, since " DEVICES_ONLY_CAUSE
                      ". " DEVICES_ONLY_CURES);
    return builder_finish(&out, arena);
}
