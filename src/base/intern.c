#include "base/intern.h"

#include <stdlib.h>
#include <string.h>

uint64_t hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = length, word;
    size_t at = 0;

    for (; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = 0; at < length; at++)
        word = word << 8 | ((const uint8_t *)bytes)[at];
    return hash_mix(hash_mix(hash, word), 0);
}

uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static uint64_t fold(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Several times as fast as hash_bytes(), whose values show in ids and colours and so stay as they are. */
static uint64_t hash_for_lookup(const char *bytes, size_t length)
{
    uint64_t hash = length, words[2];

    if (length < sizeof words)
        return hash_bytes(bytes, length);
    for (size_t at = 0; at < length; at += sizeof words) {
        memcpy(words, bytes + MIN(at, length - sizeof words), sizeof words);
        hash = fold(words[0] ^ 0xff51afd7ed558ccdU, words[1] ^ hash ^ 0x9e3779b97f4a7c15U);
    }
    return hash;
}

/* Strings that collide take the following hashes. Leaves the first free one in *hash. */
static uint32_t probe(const struct intern *set, const void *bytes, size_t length, uint64_t *hash)
{
    for (*hash = hash_for_lookup(bytes, length);; ++*hash) {
        uint32_t id = idmap_get(&set->by_hash, *hash);

        if (id >= set->all.count)
            return NONE;
        if (set->all.items[id].length == length && (!length || memcmp(set->all.items[id].bytes, bytes, length) == 0))
            return id;
    }
}

uint32_t intern_find(const struct intern *set, const void *bytes, size_t length)
{
    uint64_t hash;

    return probe(set, bytes, length, &hash);
}

uint32_t intern_add(struct intern *set, const void *bytes, size_t length)
{
    uint64_t hash;
    uint32_t id = probe(set, bytes, length, &hash);

    if (id == NONE) {
        id = (uint32_t)set->all.count;
        vec_push(&set->all, (struct interned){arena_text(&set->arena, bytes, length), length});
        idmap_put(&set->by_hash, hash, id);
    }
    return id;
}

const char *intern_text(struct intern *set, const void *bytes, size_t length)
{
    if (length && memchr(bytes, 0, length)) {
        char *copy = arena_text(&set->arena, bytes, length);

        for (size_t i = 0; i < length; i++)
            if (!copy[i])
                copy[i] = '\xff';
        bytes = copy;
    }
    uint32_t id = intern_add(set, bytes, length);
    return set->all.items[id].bytes;
}

void intern_free(struct intern *set)
{
    free(set->all.items);
    idmap_free(&set->by_hash);
    arena_free(&set->arena);
    *set = (struct intern){0};
}
