#include "base/idmap.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

void idmap_reserve(struct idmap *map, size_t count)
{
    struct idmap old = *map;

    while (map->mask < MAX(2 * count, 15))
        map->mask = 2 * map->mask + 1;
    if (map->mask == old.mask)
        return;
    map->slots = memset(xrealloc(NULL, map->mask + 1, sizeof *map->slots), 0, (map->mask + 1) * sizeof *map->slots);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].index_plus_one)
            *idmap_probe(map, old.slots[i].id) = old.slots[i];
    free(old.slots);
}

void idmap_put(struct idmap *map, uint64_t id, uint32_t index)
{
    if (!map->slots || 2 * map->count >= map->mask)
        idmap_reserve(map, map->count + 1);
    struct idmap_slot *slot = idmap_probe(map, id);
    map->count += !slot->index_plus_one;
    *slot = (struct idmap_slot){id, index + 1};
}

void idmap_free(struct idmap *map)
{
    free(map->slots);
    *map = (struct idmap){0};
}
