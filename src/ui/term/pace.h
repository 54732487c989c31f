/* pace.h - when the next frame may go down a slow link. Each frame ends with a query, and the answers give the link's
 * round trip and speed. A frame is sent once the link should have carried the earlier ones, so none queue in sshd's
 * buffer, and none waits for a round trip. Times are milliseconds. Starts zeroed. */
#ifndef PACE_H
#define PACE_H
#include <stdbool.h>
#include <stdint.h>

enum { MOST_FRAMES_UNDER_WAY = 32, ANSWER_PATIENCE_MS = 2000 };

struct pace {
    struct sent_frame {
        int64_t sent_at;
        int bytes; /* estimated */
    } frames[MOST_FRAMES_UNDER_WAY];
    int unanswered;
    bool answers; /* a terminal that never has is never waited for */
    int64_t asked_at, answered_at, round_trip;
    double byte_time;
};

void pace_sent(struct pace *pace, int64_t now, int bytes);
void pace_answered(struct pace *pace, int64_t now);

/* How long the next frame should wait, unless an answer comes first. */
int64_t pace_delay(struct pace *pace, int64_t now);
#endif
