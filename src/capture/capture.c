#include "capture/capture.h"

#include <stdlib.h>

#include "base/clock.h"

enum { GREETING_SECONDS = 5, MOMENT_MS = 100 };

static void enter(struct capture *capture, enum capture_stage stage)
{
    capture->stage = stage;
    capture->stage_began_ms = milliseconds_now();
}

size_t capture_count(const struct capture *capture, enum remote_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < capture->remote_count; i++)
        count += capture->remotes[i].state == state;
    return count;
}

int64_t capture_bytes_received(const struct capture *capture)
{
    int64_t bytes = 0;

    for (size_t i = 0; i < capture->remote_count; i++)
        bytes += capture->remotes[i].reply.profile ? ftello(capture->remotes[i].reply.profile) : 0;
    return bytes;
}

/* The files get their names together, so that nobody who watches the directory opens half of a run. */
static void finish(struct capture *capture)
{
    for (size_t i = 0; i < capture->remote_count; i++)
        if (capture->remotes[i].state == REMOTE_CAPTURED)
            remote_publish(&capture->remotes[i], &capture->folder);
    if (!capture->folder.files.count)
        run_folder_remove(&capture->folder);
    enter(capture, CAPTURE_OVER);
}

void capture_give_up(struct capture *capture)
{
    if (capture->stage == CAPTURE_OVER)
        return;
    for (size_t i = 0; i < capture->remote_count; i++)
        if (!remote_has_ended(&capture->remotes[i]))
            remote_give_up(&capture->remotes[i]);
    finish(capture);
}

/* Sent together, the requests need no starting time, which a host with a wrong clock would sleep until. */
static void send_requests(struct capture *capture)
{
    const struct capture_plan *plan = capture->plan;

    if (capture_count(capture, REMOTE_READY) && !run_folder_make(&capture->folder, plan->logdir, &capture->problem)) {
        capture_give_up(capture);
        return;
    }
    for (size_t i = 0; i < capture->remote_count; i++) {
        if (capture->remotes[i].state == REMOTE_READY)
            remote_request(&capture->remotes[i], &capture->folder, plan->duration_ms, plan->forces_host_events);
        else if (capture->remotes[i].state == REMOTE_GREETING)
            remote_time_out(&capture->remotes[i], GREETING_SECONDS);
        remote_update(&capture->remotes[i], &capture->folder);
    }
    enter(capture, CAPTURE_TRACING);
}

static void move_on(struct capture *capture)
{
    int64_t spent_ms = milliseconds_now() - capture->stage_began_ms;

    if (capture->stage == CAPTURE_TRACING && spent_ms >= capture->plan->duration_ms)
        enter(capture, CAPTURE_COLLECTING);
    if (capture->stage == CAPTURE_GREETING &&
        (!capture_count(capture, REMOTE_GREETING) || spent_ms >= GREETING_SECONDS * INT64_C(1000)))
        send_requests(capture);
    if (capture->stage != CAPTURE_GREETING && capture->stage != CAPTURE_OVER &&
        !capture_count(capture, REMOTE_CAPTURING))
        finish(capture);
}

void capture_begin(struct capture *capture, const struct capture_plan *plan)
{
    size_t count = plan->addresses->all.count;

    *capture = (struct capture){plan, .began_ms = milliseconds_now(),
                                .remotes = xcalloc(count, sizeof *capture->remotes), .remote_count = count};
    for (size_t i = 0; i < count; i++) {
        remote_greet(&capture->remotes[i], &plan->addresses->all.items[i]);
        remote_update(&capture->remotes[i], &capture->folder);
    }
    enter(capture, CAPTURE_GREETING);
    move_on(capture);
}

bool capture_work(struct capture *capture, int wake_fd)
{
    size_t count = capture->remote_count;
    struct pollfd *watched = xcalloc(count + 1, sizeof *watched);

    for (size_t i = 0; i < count; i++)
        watched[i] = channel_interest(&capture->remotes[i].channel);
    watched[count] = (struct pollfd){.fd = wake_fd, .events = POLLIN};
    poll(watched, count + 1, MOMENT_MS);
    for (size_t i = 0; i < count; i++) {
        if (watched[i].revents)
            channel_work(&capture->remotes[i].channel);
        remote_update(&capture->remotes[i], &capture->folder);
    }

    bool is_woken = watched[count].revents;

    free(watched);
    move_on(capture);
    return is_woken;
}

void capture_end_early(struct capture *capture)
{
    if (capture->was_ended_early || capture->stage == CAPTURE_GREETING)
        capture_give_up(capture);
    capture->was_ended_early = true;
    for (size_t i = 0; i < capture->remote_count; i++)
        if (capture->remotes[i].state == REMOTE_CAPTURING)
            remote_end_early(&capture->remotes[i], &capture->folder);
    if (capture->stage == CAPTURE_TRACING)
        enter(capture, CAPTURE_COLLECTING);
}

void capture_free(struct capture *capture)
{
    for (size_t i = 0; i < capture->remote_count; i++)
        remote_free(&capture->remotes[i]);
    free(capture->remotes);
    run_folder_free(&capture->folder);
}
