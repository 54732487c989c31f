/* capture_wait.h - a capture in the foreground: its progress bar, Ctrl-C, and what is said of it afterwards. */
#ifndef CAPTURE_WAIT_H
#define CAPTURE_WAIT_H
#include <signal.h>

#include "capture/capture.h"

/* While they are held, the signals that would end the program can be read from fd. */
struct interruptions {
    int fd;
    sigset_t earlier_mask;
    int last; /* 0 until one comes */
};

void interruptions_hold(struct interruptions *interruptions);

/* False if none comes in time. */
bool interruptions_wait(struct interruptions *interruptions, int milliseconds);

/* If the last was not Ctrl-C, it ends the program now. */
void interruptions_release(struct interruptions *interruptions);

/* Returns once the capture is over. */
void capture_wait(struct capture *capture, struct interruptions *interruptions);

/* Names each job that failed on standard error. False if any did. */
bool capture_tell_problems(const struct capture *capture);

/* Of the jobs that were captured without their host events; NULL if there are none. */
const char *capture_warning(const struct capture *capture, struct arena *arena);
#endif
