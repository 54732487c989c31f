#include "load/peers.h"

#include <stdlib.h>

#include "base/text.h"
#include "load/origin.h"

/* Beside thousands of runs that each profile one rank, only the newest are looked into. */
enum { MOST_MISSES = 32 };

/* What the traces of a capture say of their job. */
struct job_part {
    VEC(int64_t) ranks;
    int64_t from_us; /* the earliest; or UNKNOWN */
};

struct gathering {
    const struct directory *own;
    struct directory hosts; /* of xplanes: all that were gathered so far */
    struct idmap ranks;     /* of traces: the same */
    int64_t world_size, from_us;
    size_t rank_count;
    struct arena *arena;
};

/* The one part of the first path in which the two differ; empty if there are none or several. */
static struct slice differing_part(const char *path, const char *other)
{
    struct slice found = {path, 0};

    while (*path && *other) {
        size_t length = strcspn(path, "/"), other_length = strcspn(other, "/");
        bool differs = length != other_length || strncmp(path, other, length) != 0;

        if (differs && found.length)
            return (struct slice){path, 0};
        found = differs ? (struct slice){path, length} : found;
        path += length + (path[length] == '/');
        other += other_length + (other[other_length] == '/');
    }
    return *path || *other ? (struct slice){path, 0} : found;
}

static struct job_part job_part_of(const struct capture *capture)
{
    struct job_part part = {.from_us = UNKNOWN};

    for (size_t i = 0; i < capture->files.all.count; i++) {
        struct origin origin = origin_of(&capture->files.all.items[i]);

        if (origin.rank >= 0)
            vec_push(&part.ranks, origin.rank);
        if (origin.from_us != UNKNOWN && (part.from_us == UNKNOWN || origin.from_us < part.from_us))
            part.from_us = origin.from_us;
    }
    return part;
}

/* Takes its ranks if they are new, and began with the others. */
static bool take_ranks(struct gathering *in, const struct capture *capture)
{
    struct job_part part = job_part_of(capture);
    bool fits = capture->world_size == in->world_size && part.ranks.count && part.from_us != UNKNOWN &&
                (!in->rank_count || llabs(part.from_us - in->from_us) <= WIDEST_START_US);

    for (size_t i = 0; i < part.ranks.count; i++)
        fits &= idmap_get(&in->ranks, (uint64_t)part.ranks.items[i]) == NONE;
    if (fits && !in->rank_count)
        in->from_us = part.from_us;
    for (size_t i = 0; fits && i < part.ranks.count; i++) {
        in->rank_count += idmap_get(&in->ranks, (uint64_t)part.ranks.items[i]) == NONE;
        idmap_put(&in->ranks, (uint64_t)part.ranks.items[i], 0);
    }
    free(part.ranks.items);
    return fits;
}

static struct captures look_into(struct peer *peer, struct arena *arena)
{
    struct captures captures = directory_captures(peer->directory, &peer->omissions, arena);

    arena_adopt(arena, peer->omissions.all.items);
    return captures;
}

static bool take_traces(struct gathering *in, struct peer *peer)
{
    struct captures captures = look_into(peer, in->arena);

    for (size_t i = captures.count; i-- > 0;) {
        peer->capture = captures.items[i];
        if (take_ranks(in, &peer->capture))
            return true;
    }
    return false;
}

static bool is_named_for_machine(const char *name)
{
    static const char *const words[] = {"host", "node", "worker", "rank", "proc"};

    for (size_t i = 0; i < COUNT(words); i++)
        if (strncasecmp(name, words[i], strlen(words[i])) == 0)
            return true;
    return false;
}

/* An xplane does not say what job it is of, and the jobs of a sweep may save at once too. So the names must tell. */
static bool take_xplanes(struct gathering *in, struct peer *peer, struct slice differing)
{
    if (!is_named_for_machine(arena_text(in->arena, differing.start, differing.length)) ||
        !were_saved_at_once(in->own->entry.path, peer->directory->entry.path) ||
        !directory_absorb(&in->hosts, peer->directory, in->arena))
        return false;

    struct captures captures = look_into(peer, in->arena);

    peer->capture = captures.items[captures.count - 1];
    return true;
}

static const char *parent_of(const char *path, struct arena *arena)
{
    return arena_text(arena, path, (size_t)(base_name(path) - path));
}

struct peers peers_of(const struct directory *directory, const struct capture *capture, const struct tree *tree,
                      struct filter *runs, struct arena *arena)
{
    struct gathering in = {directory, *directory, .world_size = capture->world_size, .arena = arena};
    bool has_xplanes = directory->kind == RANK_CAPTURE;
    bool may_have_peers =
        tree->directories.count > 1 && (has_xplanes || (in.world_size > 1 && take_ranks(&in, capture)));
    /* The hosts' directories for one run of xplanes may be named after different seconds. */
    const char *path = has_xplanes ? parent_of(directory->entry.path, arena) : directory->entry.path;
    struct peers peers = {0};
    size_t misses = 0;

    for (size_t i = 0; may_have_peers && i < tree->directories.count && misses < MOST_MISSES; i++) {
        struct peer peer = {.directory = &tree->directories.items[i]};
        const char *other = peer.directory->entry.path;
        struct slice differing = differing_part(path, has_xplanes ? parent_of(other, arena) : other);

        if (!differing.length || peer.directory->kind != directory->kind || !filter_matches(runs, other) ||
            (!has_xplanes && (int64_t)in.rank_count >= in.world_size))
            continue;
        if (!(has_xplanes ? take_xplanes(&in, &peer, differing) : take_traces(&in, &peer))) {
            misses += !has_xplanes;
            continue;
        }
        vec_push(&peers.all, peer);
        if (!peers.common_path || (size_t)(differing.start - path) < strlen(peers.common_path))
            peers.common_path = arena_text(arena, path, (size_t)(differing.start - path));
    }
    idmap_free(&in.ranks);
    arena_adopt(arena, peers.all.items);
    return peers;
}
