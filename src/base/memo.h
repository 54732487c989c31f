/* memo.h - results that depend on nothing but their owner. Each is computed once, by the first thread that asks,
 * into an arena of its own, and lasts until memo_free(). */
#ifndef MEMO_H
#define MEMO_H
#include <pthread.h>

#include "base/intern.h"

typedef const void *memo_compute(const void *owner, uint64_t key, struct arena *arena);

struct memo;

struct memo *memo_new(void);

/* Waits if another thread is computing the same result. The result is never NULL. */
const void *memo_get(struct memo *memo, memo_compute *compute, const void *owner, uint64_t key);

/* Never waits: NULL if the result is not there yet. */
const void *memo_peek(struct memo *memo, memo_compute *compute, uint64_t key);

/* For the UI thread: from now on it is a bug for memo_get() to compute or wait there. */
void memo_only_peek(bool on_this_thread);
void memo_free(struct memo *memo);
#endif
