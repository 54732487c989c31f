#include "analysis/links/regions.h"

#include <stdlib.h>

#include "model/walk.h"

static uint64_t key_of(const struct track *track, struct event_ref ref)
{
    return hash_mix((uintptr_t)&track->lanes[ref.lane], ref.index);
}

static void pair(struct regions *regions, const struct track *track)
{
    struct walk walk = {.skipped = regions->is_other};
    struct walk_step step;
    VEC(uint64_t) open = {0};

    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &step);) {
        if (walk_label(&step)->flags & LABEL_REGION_START) {
            vec_push(&open, key_of(track, step.ref));
        } else if (open.count) {
            idmap_put(&regions->by_start, open.items[--open.count], (uint32_t)regions->ends.count);
            vec_push(&regions->ends, step.span.from_ps);
        }
    }
    free(open.items);
    idmap_put(&regions->paired, (uintptr_t)track, 0);
}

int64_t region_end(struct regions *regions, const struct track *track, struct event_ref start)
{
    if (!regions->is_other) {
        regions->is_other = xcalloc(track->label_count, sizeof *regions->is_other);
        for (size_t i = 0; i < track->label_count; i++)
            regions->is_other[i] = !(track->labels[i].flags & (LABEL_REGION_START | LABEL_REGION_STOP));
    }
    if (idmap_get(&regions->paired, (uintptr_t)track) == NONE)
        pair(regions, track);

    uint32_t index = idmap_get(&regions->by_start, key_of(track, start));

    return index == NONE ? track_start(track, start) : regions->ends.items[index];
}

void regions_free(struct regions *regions)
{
    free(regions->is_other);
    idmap_free(&regions->paired);
    idmap_free(&regions->by_start);
    free(regions->ends.items);
}
