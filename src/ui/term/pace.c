#include "ui/term/pace.h"

#include <string.h>

#include "base/alloc.h"

/* The time of a smaller frame is mostly jitter. */
enum { TELLING_BYTES = 1000, FRAME_MS = 16, JITTER_MS = 50 };

void pace_sent(struct pace *pace, int64_t now, int bytes)
{
    pace->unanswered = MIN(pace->unanswered + 1, MOST_FRAMES_UNDER_WAY);
    pace->frames[pace->unanswered - 1] = (struct sent_frame){now, bytes};
    pace->asked_at = now;
}

void pace_answered(struct pace *pace, int64_t now)
{
    struct sent_frame frame = pace->frames[0];

    if (pace->unanswered) {
        pace->round_trip = pace->answers ? MIN(pace->round_trip, now - frame.sent_at) : now - frame.sent_at;
        if (frame.bytes >= TELLING_BYTES) {
            double byte_time = (double)(now - MAX(pace->answered_at, frame.sent_at + pace->round_trip)) / frame.bytes;

            /* Too slow an estimate costs a frame; too fast, a queue. */
            pace->byte_time = MAX(byte_time, (3 * pace->byte_time + byte_time) / 4);
        }
        memmove(pace->frames, pace->frames + 1, (size_t)--pace->unanswered * sizeof *pace->frames);
    }
    pace->answers = true;
    pace->answered_at = now;
}

int64_t pace_delay(struct pace *pace, int64_t now)
{
    int64_t free_at = pace->answered_at - pace->round_trip, given_up_in = pace->asked_at + ANSWER_PATIENCE_MS - now;
    bool is_overdue = pace->unanswered >= MIN(2 + pace->round_trip / FRAME_MS, MOST_FRAMES_UNDER_WAY);

    if (given_up_in <= 0)
        pace->unanswered = 0;
    if (!pace->answers || !pace->unanswered)
        return 0;
    for (const struct sent_frame *frame = pace->frames; frame < pace->frames + pace->unanswered; frame++) {
        free_at = MAX(free_at, frame->sent_at) + (int64_t)(frame->bytes * pace->byte_time);
        is_overdue |= pace->unanswered > 1 && now > free_at + pace->round_trip + JITTER_MS;
    }
    return is_overdue ? given_up_in : CLAMP(free_at - now, 0, given_up_in);
}
