#include "analysis/device/device_time.h"

#include <stdlib.h>

#include "analysis/device/host_activity.h"
#include "analysis/trace/derived.h"
#include "model/track_time.h"

/* An eager operator takes its host 10 to 50 microseconds, or ten times that with Python traced. */
#define LONGEST_SHORT_GAP_PS INT64_C(500000000)

static struct spans take_common(struct spans *from, const struct spans *other)
{
    struct spans common = spans_common(from, other);

    spans_subtract(from, &common);
    return common;
}

/* A moment goes to the first activity that any thread has then. */
static void blame_waits(struct device_time *time, const struct host_activity *activity)
{
    spans_unite(&time->untraced, &time->waits);
    time->parts[STEP_COMPILE] = take_common(&time->untraced, &activity->doing[ACTIVITY_COMPILE]);

    struct spans measured_input = take_common(&time->untraced, &activity->doing[ACTIVITY_INPUT]);

    time->inferred_input = take_common(&time->untraced, &activity->doing[ACTIVITY_LOADER]);
    time->parts[STEP_LAUNCH] = take_common(&time->untraced, &activity->doing[ACTIVITY_LAUNCH]);
    time->parts[STEP_HOST] = take_common(&time->untraced, &activity->doing[ACTIVITY_OTHER]);
    spans_subtract(&time->untraced, &time->parts[STEP_INPUT]);
    spans_unite(&time->parts[STEP_INPUT], &measured_input);
    spans_unite(&time->parts[STEP_INPUT], &time->inferred_input);
    free(measured_input.items);
    for (size_t i = 0, near = 0; i < time->waits.count; i++)
        if (spans_time_near(&activity->doing[ACTIVITY_WAIT],
                            (struct range){time->waits.items[i].from_ps - 1, time->waits.items[i].from_ps}, &near))
            spans_add(&time->after_sync, time->waits.items[i]);
        else if (range_length(time->waits.items[i]) <= LONGEST_SHORT_GAP_PS)
            spans_add(&time->short_gaps, time->waits.items[i]);
}

static const void *account(const void *owner, uint64_t process_index, struct arena *arena)
{
    const struct host *host = owner;
    const struct process *process = &host->processes.items[process_index];
    struct device_time *time = arena_new(arena, struct device_time, 1);

    if (host->stored.unpack.duty) {
        struct duty duty = host->stored.unpack.duty(host, process);

        *time = (struct device_time){.span = duty.span, .stored_duty_ps = duty.on_duty_ps};
        return time;
    }
    *time = sweep_device(host, process, true);
    if (is_device(process))
        time->busy = track_get(host, (struct track_id){process->first_track, DERIVED_PROCESS_BUSY});
    blame_waits(time, host_activity(host));
    device_time_adopt(time, arena);
    return time;
}

const struct device_time *device_time(const struct host *host, const struct process *process)
{
    return memo_get(host->results, account, host, (uint64_t)(process - host->processes.items));
}

int64_t device_busy_ps(const struct device_time *time, struct range within)
{
    return time->busy ? track_busy_ps(time->busy, within) : spans_time_in(&time->host_busy, within);
}

int64_t device_on_duty_ps(const struct device_time *time, struct range within)
{
    return time->stored_duty_ps + device_busy_ps(time, within) - spans_time_in(&time->stalls, within) +
           spans_time_in(&time->parts[STEP_COLLECTIVE], within);
}

void device_time_split(const struct device_time *time, struct range within, int64_t parts_ps[STEP_PARTS])
{
    parts_ps[STEP_COMPUTE] = device_busy_ps(time, within) - spans_time_in(&time->stalls, within);
    parts_ps[STEP_OTHER] = range_length(within) - parts_ps[STEP_COMPUTE];
    for (size_t part = STEP_COLLECTIVE; part < STEP_OTHER; part++) {
        parts_ps[part] = spans_time_in(&time->parts[part], within);
        parts_ps[STEP_OTHER] -= parts_ps[part];
    }
}
