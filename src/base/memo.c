#include "base/memo.h"

#include <assert.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { RECENT_ENTRIES = 256 };

struct entry {
    memo_compute *compute;
    uint64_t key;
    pthread_mutex_t computing;
    const void *_Atomic value;
    struct arena arena;
};

struct memo {
    pthread_mutex_t lock;
    struct intern keys;
    VEC(struct entry *) entries;
    struct entry *_Atomic recent[RECENT_ENTRIES]; /* some results are asked for at every event, on every core */
};

static _Thread_local bool only_peeks;

void memo_only_peek(bool on_this_thread)
{
    only_peeks = on_this_thread;
}

/* It refuses the thread that holds it, where another kind would hang. */
static void init_checked_lock(pthread_mutex_t *lock)
{
    pthread_mutexattr_t kind;

    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(lock, &kind);
    pthread_mutexattr_destroy(&kind);
}

struct memo *memo_new(void)
{
    struct memo *memo = xcalloc(1, sizeof *memo);

    pthread_mutex_init(&memo->lock, NULL);
    return memo;
}

static struct entry *entry_for(struct memo *memo, memo_compute *compute, uint64_t key)
{
    const uint64_t whole_key[] = {(uintptr_t)compute, key};
    struct entry *_Atomic *recent = &memo->recent[hash_mix((uintptr_t)compute, key) % RECENT_ENTRIES];
    struct entry *entry = *recent;

    if (entry && entry->compute == compute && entry->key == key)
        return entry;
    pthread_mutex_lock(&memo->lock);
    uint32_t index = intern_add(&memo->keys, whole_key, sizeof whole_key);
    if (index == memo->entries.count) {
        entry = xcalloc(1, sizeof *entry);
        entry->compute = compute;
        entry->key = key;
        init_checked_lock(&entry->computing);
        vec_push(&memo->entries, entry);
    }
    *recent = entry = memo->entries.items[index];
    pthread_mutex_unlock(&memo->lock);
    return entry;
}

const void *memo_get(struct memo *memo, memo_compute *compute, const void *owner, uint64_t key)
{
    struct entry *entry = entry_for(memo, compute, key);

    if (entry->value)
        return entry->value;
    assert(!only_peeks);

    __attribute__((unused)) bool asks_for_itself = pthread_mutex_lock(&entry->computing) == EDEADLK;

    assert(!asks_for_itself);
    if (!entry->value)
        entry->value = compute(owner, key, &entry->arena);
    pthread_mutex_unlock(&entry->computing);
    return entry->value;
}

const void *memo_peek(struct memo *memo, memo_compute *compute, uint64_t key)
{
    return entry_for(memo, compute, key)->value;
}

void memo_free(struct memo *memo)
{
    for (size_t i = 0; i < memo->entries.count; i++) {
        arena_free(&memo->entries.items[i]->arena);
        free(memo->entries.items[i]);
    }
    free(memo->entries.items);
    intern_free(&memo->keys);
    free(memo);
}
