#include "capture/capture.h"

#include <stdlib.h>

#include "base/clock.h"

enum { GREETING_SECONDS = 5, MOMENT_MS = 100 };

static void enter(struct capture *capture, enum capture_stage stage)
{
    capture->stage = stage;
    capture->stage_began_ms = milliseconds_now();
}

size_t capture_count(const struct capture *capture, enum target_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < capture->target_count; i++)
        count += capture->targets[i].state == state;
    return count;
}

int64_t capture_bytes_received(const struct capture *capture)
{
    int64_t bytes = 0;

    for (size_t i = 0; i < capture->target_count; i++)
        bytes += capture->targets[i].reply.profile ? ftello(capture->targets[i].reply.profile) : 0;
    return bytes;
}

/* The files get their names together, so that nobody who watches the directory opens half of a run. */
static void finish(struct capture *capture)
{
    for (size_t i = 0; i < capture->target_count; i++)
        if (capture->targets[i].state == TARGET_CAPTURED)
            target_publish(&capture->targets[i], &capture->folder);
    if (!capture->folder.files.count)
        run_folder_remove(&capture->folder);
    enter(capture, CAPTURE_OVER);
}

void capture_give_up(struct capture *capture)
{
    if (capture->stage == CAPTURE_OVER)
        return;
    for (size_t i = 0; i < capture->target_count; i++)
        if (!target_has_ended(&capture->targets[i]))
            target_give_up(&capture->targets[i]);
    finish(capture);
}

/* Sent together, the requests need no starting time, which a host with a wrong clock would sleep until. */
static void send_requests(struct capture *capture)
{
    const struct capture_plan *plan = capture->plan;

    if (capture_count(capture, TARGET_READY) && !run_folder_make(&capture->folder, plan->logdir, &capture->problem)) {
        capture_give_up(capture);
        return;
    }
    for (size_t i = 0; i < capture->target_count; i++) {
        if (capture->targets[i].state == TARGET_READY)
            target_request(&capture->targets[i], &capture->folder, plan->duration_ms, plan->forces_host_events);
        else if (capture->targets[i].state == TARGET_GREETING)
            target_time_out(&capture->targets[i], GREETING_SECONDS);
        target_update(&capture->targets[i], &capture->folder);
    }
    enter(capture, CAPTURE_TRACING);
}

static void move_on(struct capture *capture)
{
    int64_t spent_ms = milliseconds_now() - capture->stage_began_ms;

    if (capture->stage == CAPTURE_TRACING && spent_ms >= capture->plan->duration_ms)
        enter(capture, CAPTURE_COLLECTING);
    if (capture->stage == CAPTURE_GREETING &&
        (!capture_count(capture, TARGET_GREETING) || spent_ms >= GREETING_SECONDS * INT64_C(1000)))
        send_requests(capture);
    if (capture->stage != CAPTURE_GREETING && capture->stage != CAPTURE_OVER &&
        !capture_count(capture, TARGET_CAPTURING))
        finish(capture);
}

void capture_begin(struct capture *capture, const struct capture_plan *plan)
{
    size_t count = plan->addresses->all.count;

    *capture = (struct capture){plan, .targets = xcalloc(count, sizeof *capture->targets), .target_count = count};
    for (size_t i = 0; i < count; i++) {
        target_greet(&capture->targets[i], &plan->addresses->all.items[i]);
        target_update(&capture->targets[i], &capture->folder);
    }
    enter(capture, CAPTURE_GREETING);
    move_on(capture);
}

bool capture_work(struct capture *capture, int wake_fd)
{
    size_t count = capture->target_count;
    struct pollfd *watched = xcalloc(count + 1, sizeof *watched);

    for (size_t i = 0; i < count; i++)
        watched[i] = channel_interest(&capture->targets[i].channel);
    watched[count] = (struct pollfd){.fd = wake_fd, .events = POLLIN};
    poll(watched, count + 1, MOMENT_MS);
    for (size_t i = 0; i < count; i++) {
        if (watched[i].revents)
            channel_work(&capture->targets[i].channel);
        target_update(&capture->targets[i], &capture->folder);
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
    for (size_t i = 0; i < capture->target_count; i++)
        if (capture->targets[i].state == TARGET_CAPTURING)
            target_end_early(&capture->targets[i], &capture->folder);
    if (capture->stage == CAPTURE_TRACING)
        enter(capture, CAPTURE_COLLECTING);
}

void capture_free(struct capture *capture)
{
    for (size_t i = 0; i < capture->target_count; i++)
        target_free(&capture->targets[i]);
    free(capture->targets);
    run_folder_free(&capture->folder);
}
