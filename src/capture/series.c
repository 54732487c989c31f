#include "capture/series.h"

#include <limits.h>
#include <stdlib.h>

#include "base/clock.h"

/* A job that starts a trace during a capture dies. The only signs of one that traces itself are a busy profiler and
 * its death, after which a scheduler may start it again for us to kill again. */
static const char *reason_to_stop(const struct remote *remote, bool had_answered)
{
    if (remote->state == REMOTE_BUSY || (remote->state == REMOTE_FAILED && (had_answered || remote->was_asked)))
        return "in case the job traces itself, which kills it during a capture";
    if (remote->state == REMOTE_KEPT_THE_FILE)
        return "lest the job's disk fill";
    return NULL;
}

static void note_trouble(struct series *series, const struct capture *capture)
{
    const struct remote *first = NULL;

    series->trouble = capture->problem;
    series->is_stopped |= capture->problem.kind != ERROR_NONE;
    for (size_t i = 0; i < capture->remote_count && !capture->problem.kind; i++) {
        const struct remote *remote = &capture->remotes[i];
        const char *reason = reason_to_stop(remote, series->has_answered[i]);

        series->has_answered[i] = remote->state == REMOTE_CAPTURED || remote->state == REMOTE_EMPTY;
        first = first || !remote->problem.kind ? first : remote;
        if (reason && !series->trouble.kind) {
            series->is_stopped = true;
            error_set(&series->trouble, ERROR_IO, "stopped repeating, %s. %s", reason, remote->problem.message);
        }
    }
    if (first && !series->trouble.kind)
        series->trouble = first->problem;
}

void series_add(struct series *series, struct capture *capture)
{
    if (!series->has_answered)
        series->has_answered = arena_new(&series->arena, bool, capture->remote_count);
    series->due_ms = capture->began_ms + series->every_ms;
    note_trouble(series, capture);
    if (!capture->folder.files.count)
        return;
    vec_push(&series->runs, (struct series_run){arena_printf(&series->arena, "%s", capture->folder.path), time(NULL),
                                                .folder = capture->folder});
    capture->folder = (struct run_folder){0};
}

void series_prune(struct series *series)
{
    for (size_t i = 0; i + series->keep < series->runs.count; i++) {
        struct series_run *run = &series->runs.items[i];

        if (run->is_deleted || run->is_pinned || run->is_in_use)
            continue;
        run_folder_remove(&run->folder);
        run_folder_free(&run->folder);
        run->is_deleted = true;
    }
}

int series_patience(const struct series *series)
{
    int64_t left_ms = series->due_ms - milliseconds_now();

    return series->is_stopped ? -1 : (int)CLAMP(left_ms, 0, INT_MAX);
}

void series_free(struct series *series)
{
    for (size_t i = 0; i < series->runs.count; i++)
        if (!series->runs.items[i].is_deleted)
            run_folder_free(&series->runs.items[i].folder);
    free(series->runs.items);
    arena_free(&series->arena);
}
