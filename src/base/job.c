#include "base/job.h"

#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"

enum { MOST_DEFAULT_THREADS = 8, TURNS_A_ROUND = 16 };

static size_t chosen_threads;

/* Helpers at work in all loops together, so that nested loops and several jobs share one allowance. */
static atomic_long busy_helpers;

void parallel_set_threads(size_t count)
{
    chosen_threads = count;
}

size_t parallel_threads(void)
{
    cpu_set_t allowed;

    if (chosen_threads)
        return chosen_threads;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MOST_DEFAULT_THREADS;
    return (size_t)MIN(CPU_COUNT(&allowed), MOST_DEFAULT_THREADS);
}

bool parallel_has_spare(void)
{
    return busy_helpers + 1 < (long)parallel_threads();
}

struct loop {
    void (*work)(void *context, size_t i);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void run_loop(struct loop *loop)
{
    for (size_t i = loop->next++; i < loop->count; i = loop->next++)
        loop->work(loop->context, i);
}

static void *help_loop(void *loop)
{
    run_loop(loop);
    busy_helpers--;
    return NULL;
}

/* Linux often queues a new thread behind its creator, and moves it to an idle core only milliseconds later. */
static void move_to_another_core(pthread_t helper)
{
    cpu_set_t allowed, others;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    pthread_setaffinity_np(helper, sizeof others, &others);
    pthread_setaffinity_np(helper, sizeof allowed, &allowed);
}

void parallel_for(size_t count, void (*work)(void *context, size_t i), void *context)
{
    struct loop loop = {work, context, count, 0};
    size_t limit = parallel_threads(), started = 0;
    pthread_t *helpers = xcalloc(limit, sizeof *helpers);

    for (; started + 1 < MIN(count, limit); started++) {
        if (++busy_helpers >= (long)limit || pthread_create(&helpers[started], NULL, help_loop, &loop) != 0) {
            busy_helpers--;
            break;
        }
        move_to_another_core(helpers[started]);
    }
    run_loop(&loop);
    /* While this thread only waits, a loop inside the work may use its core. */
    for (; started; busy_helpers++) {
        busy_helpers--;
        pthread_join(helpers[--started], NULL);
    }
    free(helpers);
}

struct relay {
    bool (*fill)(void *context, size_t buffer);
    void (*empty)(void *context, size_t buffer);
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled, emptied;
    bool goes_on, is_filling, is_emptying;
};

static void fill_buffer(struct relay *relay)
{
    relay->is_filling = true;
    pthread_mutex_unlock(&relay->lock);

    bool goes_on = relay->fill(relay->context, relay->filled % RELAY_BUFFERS);

    pthread_mutex_lock(&relay->lock);
    relay->goes_on = goes_on;
    relay->is_filling = false;
    relay->filled++;
}

static void empty_buffer(struct relay *relay)
{
    relay->is_emptying = true;
    pthread_mutex_unlock(&relay->lock);
    relay->empty(relay->context, relay->emptied % RELAY_BUFFERS);
    pthread_mutex_lock(&relay->lock);
    relay->is_emptying = false;
    relay->emptied++;
}

static void run_relay(void *address, size_t thread)
{
    struct relay *relay = address;

    pthread_mutex_lock(&relay->lock);
    while (relay->goes_on || relay->emptied < relay->filled) {
        if (relay->goes_on && !relay->is_filling && relay->filled - relay->emptied < RELAY_BUFFERS)
            fill_buffer(relay);
        else if (!relay->is_emptying && relay->emptied < relay->filled)
            empty_buffer(relay);
        else
            pthread_cond_wait(&relay->changed, &relay->lock);
        pthread_cond_signal(&relay->changed);
    }
    pthread_mutex_unlock(&relay->lock);
}

void parallel_relay(bool (*fill)(void *context, size_t buffer), void (*empty)(void *context, size_t buffer),
                    void *context)
{
    parallel_for(
        2, run_relay,
        &(struct relay){fill, empty, context, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .goes_on = true});
}

struct queue {
    void (*make)(void *context, size_t i);
    bool (*take)(void *context, size_t i);
    void *context;
    size_t ahead;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool *is_made; /* by the number modulo ahead; false again once it is being taken */
    size_t started, taken, until;
    bool goes_on;
};

static void make_next(struct queue *queue)
{
    size_t i = queue->started++;

    pthread_mutex_unlock(&queue->lock);
    queue->make(queue->context, i);
    pthread_mutex_lock(&queue->lock);
    queue->is_made[i % queue->ahead] = true;
}

static void take_next(struct queue *queue)
{
    size_t i = queue->taken;

    queue->is_made[i % queue->ahead] = false;
    pthread_mutex_unlock(&queue->lock);

    bool goes_on = queue->take(queue->context, i);

    pthread_mutex_lock(&queue->lock);
    queue->goes_on = goes_on;
    queue->taken++;
    pthread_cond_broadcast(&queue->changed);
}

static void run_queue(void *address, size_t thread)
{
    struct queue *queue = address;

    pthread_mutex_lock(&queue->lock);
    while (queue->goes_on && queue->taken < queue->until) {
        if (queue->is_made[queue->taken % queue->ahead])
            take_next(queue);
        else if (queue->started < MIN(queue->taken + queue->ahead, queue->until))
            make_next(queue);
        else
            pthread_cond_wait(&queue->changed, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
}

/* In rounds: the first, of one, is often all, and each later one takes on the cores that have come free. */
void parallel_in_order(void (*make)(void *context, size_t i), bool (*take)(void *context, size_t i), void *context,
                       size_t ahead)
{
    struct queue queue = {make,
                          take,
                          context,
                          ahead,
                          PTHREAD_MUTEX_INITIALIZER,
                          PTHREAD_COND_INITIALIZER,
                          xcalloc(ahead, sizeof(bool)),
                          .until = 1,
                          .goes_on = true};

    for (; queue.goes_on; queue.until += TURNS_A_ROUND * ahead)
        parallel_for(MIN(ahead, queue.until), run_queue, &queue);
    free(queue.is_made);
}

static void *run_job(void *address)
{
    struct job *job = address;

    job->run(job);
    if (write(job->done_fd, &address, sizeof address) != sizeof address)
        fatal("cannot wake the main loop");
    return NULL;
}

void job_start(struct job *job, int done_fd)
{
    job->done_fd = done_fd;
    if (pthread_create(&job->thread, NULL, run_job, job) != 0)
        fatal("cannot start a thread: out of memory, or over the limit on processes");
}

bool job_wait(int fd, int milliseconds)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, milliseconds) > 0;
}

struct job *job_reap(int fd)
{
    void *address;

    if (read(fd, &address, sizeof address) != sizeof address)
        return NULL;
    pthread_join(((struct job *)address)->thread, NULL);
    return address;
}
