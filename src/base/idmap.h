/* idmap.h - a hash map from any 64-bit id to an index. Starts zeroed. */
#ifndef IDMAP_H
#define IDMAP_H
#include <stddef.h>

#include "base/number.h"

struct idmap {
    struct idmap_slot {
        uint64_t id;
        uint32_t index_plus_one;
    } * slots;
    size_t count, mask;
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash * 0xff51afd7ed558ccdU + value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static inline struct idmap_slot *idmap_probe(const struct idmap *map, uint64_t id)
{
    /* Ids often count up, and neighbours then share a cache line. */
    size_t at = (hash_mix(0, id >> 3) + (id & 7)) & map->mask;

    while (map->slots[at].index_plus_one && map->slots[at].id != id)
        at = (at + 1) & map->mask;
    return &map->slots[at];
}

/* NONE if the id is absent. */
static inline uint32_t idmap_get(const struct idmap *map, uint64_t id)
{
    return map->slots ? idmap_probe(map, id)->index_plus_one - 1 : NONE;
}

/* Makes room for so many in all, which spares a large map its growing. */
void idmap_reserve(struct idmap *map, size_t count);
void idmap_put(struct idmap *map, uint64_t id, uint32_t index);
void idmap_free(struct idmap *map);
#endif
