#include "analysis/links/iterator_calls.h"

#include <stdlib.h>

#include "model/walk.h"
#include "names/iterators.h"

enum { DEEPEST_PIPELINE = 100 };

struct handover {
    uint64_t key; /* of the element and the iterator that consumes it */
    uint32_t call;
};

struct collector {
    struct iterator_calls *calls;
    struct idmap producers;
    VEC(struct handover) consumers;
};

static void collect_thread(struct collector *in, const struct track *track)
{
    struct iterator_calls *calls = in->calls;
    struct range producing = NO_TIME;
    uint64_t produced = 0;
    uint32_t open = NONE;
    struct walk walk = {0};
    struct walk_step step;

    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &step);) {
        const struct tag *iterator = track_find_tag(track, step.ref, TAG_ITERATOR);
        const struct tag *parent = track_find_tag(track, step.ref, TAG_ITERATOR_PARENT);
        const struct tag *element = track_find_tag(track, step.ref, TAG_ELEMENT);

        while ((iterator || element) && open != NONE && !range_encloses(calls->all.items[open].span, step.span))
            open = calls->all.items[open].parent;
        if (iterator) {
            vec_push(&calls->all,
                     (struct iterator_call){track, step.ref, step.span, iterator->value, parent ? parent->value : 0,
                                            open, NONE, range_length(step.span), true});
            open = (uint32_t)calls->all.count - 1;
            if (parent && range_encloses(producing, step.span))
                idmap_put(&in->producers, hash_mix(hash_mix(1, produced), parent->value), open);
            producing = NO_TIME;
        } else if (element && produces_element(walk_label(&step)->name)) {
            producing = step.span;
            produced = element->value;
        } else if (element && open != NONE) {
            vec_push(&in->consumers,
                     (struct handover){hash_mix(hash_mix(1, element->value), calls->all.items[open].iterator), open});
        }
    }
}

static void climb(struct iterator_call *calls, uint32_t index)
{
    struct iterator_call *call = &calls[index];

    for (int depth = 0; depth < DEEPEST_PIPELINE && call->root == NONE && index != NONE; depth++) {
        uint32_t parent = calls[index].parent;

        if (iterator_depth(iterator_name(&calls[index])) == 0)
            call->root = index;
        else if (parent != NONE)
            call->blocks &= range_length(range_clip(calls[index].span, calls[parent].span)) > 0;
        index = parent;
    }
}

static const void *collect(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct collector in = {.calls = arena_new(arena, struct iterator_calls, 1)};

    for (size_t i = 0; i < host->tracks.count; i++)
        if (host->tracks.items[i].role == TRACK_THREAD && host->tracks.items[i].tags)
            collect_thread(&in, &host->tracks.items[i]);

    struct iterator_call *calls = arena_adopt(arena, in.calls->all.items);

    for (size_t i = 0; i < in.consumers.count; i++)
        if (idmap_get(&in.producers, in.consumers.items[i].key) != NONE)
            calls[idmap_get(&in.producers, in.consumers.items[i].key)].parent = in.consumers.items[i].call;
    for (uint32_t i = 0; i < in.calls->all.count; i++) {
        struct iterator_call *parent = calls[i].parent != NONE ? &calls[calls[i].parent] : NULL;

        if (parent)
            parent->self_ps = MAX(parent->self_ps - range_length(range_clip(calls[i].span, parent->span)), 0);
        climb(calls, i);
    }
    idmap_free(&in.producers);
    free(in.consumers.items);
    return in.calls;
}

const struct iterator_calls *host_iterator_calls(const struct host *host)
{
    return memo_get(host->results, collect, host, 0);
}
