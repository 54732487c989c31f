#include "ui/feed/repeater.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static struct vitals measure(const struct run *run, const struct progress *progress)
{
    struct vitals vitals = NO_VITALS;
    struct query query = query_default();
    struct arena scratch = {0};
    struct request request;
    struct error ignored;

    if (request_open(&request, run, &query, &scratch, progress, &ignored))
        vitals = vitals_compute(&request);
    request_close(&request, &ignored);
    arena_free(&scratch);
    return vitals;
}

/* The viewer may be showing an older run, so this one is loaded apart. */
static void capture_and_measure(struct job *job)
{
    struct repeater *repeater = (struct repeater *)job;
    struct capture *capture = &repeater->capture;
    struct error told_on_opening;

    capture_begin(capture, repeater->series->plan);
    while (capture->stage != CAPTURE_OVER)
        if (capture_work(capture, repeater->stop_pipe[0]))
            capture_give_up(capture);

    struct opening how = {.path = capture->folder.path, .needs = NEEDS_ALL};
    struct run *run = capture->folder.files.count && !is_cancelled(&job->progress)
                          ? repeater->source->load(repeater->source->what, &how, &job->progress, &told_on_opening)
                          : NULL;

    repeater->measured = run ? measure(run, &job->progress) : NO_VITALS;
    run_free(run);
}

void repeater_start(struct repeater *repeater, const struct run_source *source, struct series *series,
                    const struct run *first)
{
    *repeater = (struct repeater){.job.run = capture_and_measure, .source = source, .series = series};
    if (pipe2(repeater->done_pipe, O_CLOEXEC | O_NONBLOCK) != 0 || pipe2(repeater->stop_pipe, O_CLOEXEC) != 0)
        fatal("cannot make a pipe");
    vec_push(&repeater->vitals, measure(first, &repeater->job.progress));
}

static bool collect(struct repeater *repeater)
{
    if (!repeater->is_working || !job_reap(repeater->done_pipe[0]))
        return false;
    repeater->is_working = false;
    if (repeater->capture.folder.files.count)
        vec_push(&repeater->vitals, repeater->measured);
    series_add(repeater->series, &repeater->capture);
    capture_free(&repeater->capture);
    return true;
}

bool repeater_update(struct repeater *repeater)
{
    bool has_ended = collect(repeater);

    if (!repeater->is_working && series_patience(repeater->series) == 0) {
        repeater->is_working = true;
        job_start(&repeater->job, repeater->done_pipe[1]);
    }
    return has_ended;
}

void repeater_end(struct repeater *repeater)
{
    repeater->job.progress.cancelled = true;
    close(repeater->stop_pipe[1]);
    while (repeater->is_working && !collect(repeater))
        job_wait(repeater->done_pipe[0], -1);
    close(repeater->stop_pipe[0]);
    close(repeater->done_pipe[0]);
    close(repeater->done_pipe[1]);
    free(repeater->vitals.items);
}
