/* job.h - work on other threads: a loop spread over the cores, and jobs that run behind the screen. */
#ifndef JOB_H
#define JOB_H
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Shared between long work and whoever waits for it. */
struct progress {
    atomic_bool cancelled;
    _Atomic uint64_t done, total; /* bytes; the total grows as files are opened */
};

static inline bool is_cancelled(const struct progress *progress)
{
    return atomic_load_explicit(&progress->cancelled, memory_order_relaxed);
}

/* The default is the cores that this process may use, up to 8: the rest of the host is busy training. */
void parallel_set_threads(size_t count);
size_t parallel_threads(void);

/* Whether a loop that starts now is likely to get a second thread. */
bool parallel_has_spare(void);

/* Calls work(context, i) for each i below count, in any order, and returns when all have finished. */
void parallel_for(size_t count, void (*work)(void *context, size_t i), void *context);

/* One thread fills the buffers in turn, until fill() returns false, while another empties them in the same order. With
 * no core to spare, one thread does both. */
enum { RELAY_BUFFERS = 3 };
void parallel_relay(bool (*fill)(void *context, size_t buffer), void (*empty)(void *context, size_t buffer),
                    void *context);

/* Calls make() for 0, 1, 2 and so on, side by side, and take() for each in order, until that returns false. At most
 * `ahead` are being made or wait to be taken, so that many buffers serve. Some may be made and never taken. */
void parallel_in_order(void (*make)(void *context, size_t i), bool (*take)(void *context, size_t i), void *context,
                       size_t ahead);

struct job {
    void (*run)(struct job *job);
    struct progress progress;
    pthread_t thread;
    int done_fd;
};

/* When the job ends, its address is written to the pipe done_fd, for job_reap(). */
void job_start(struct job *job, int done_fd);

/* False if no job ends in time; -1 waits for ever. */
bool job_wait(int fd, int milliseconds);

/* The next job that has ended, or NULL. The read end of the pipe must not block. */
struct job *job_reap(int fd);
#endif
