#include "load/peers.h"

#include <stdlib.h>

#include "base/text.h"
#include "load/origin.h"
#include "load/readers.h"

#define DIGITS "0123456789"

/* Beside thousands of runs that each profile one rank, only the newest are looked into. */
enum { MOST_MISSES = 32 };

struct gathering {
    struct intern members; /* so far: the hosts' names of xplanes, or the ranks of traces */
    int64_t world_size, from_us, within_us;
    struct arena *arena;
};

static bool differ_only_in_numbers(const char *part, const char *other)
{
    for (;; part++, other++) {
        part += strspn(part, DIGITS);
        other += strspn(other, DIGITS);
        if (*part != *other || !*part || *part == '/')
            return *part == *other;
    }
}

/* As "host3" or "worker_03". */
static bool is_named_for_machine(const char *part)
{
    static const char *const words[] = {"host", "node", "worker", "rank", "proc", "process"};
    size_t length = strcspn(part, "_-/" DIGITS);

    for (size_t i = 0; i < COUNT(words); i++)
        if (length == strlen(words[i]) && strncasecmp(part, words[i], length) == 0)
            return true;
    return false;
}

/* Where the one part starts in which the two paths differ; NULL if there are none or several. */
static const char *differing_part(const char *path, const char *other, const char *end)
{
    const char *found = NULL;

    while (path < end && *other) {
        size_t length = strcspn(path, "/"), other_length = strcspn(other, "/");
        bool differs = length != other_length || strncmp(path, other, length) != 0;

        if (differs && (found || !differ_only_in_numbers(path, other)))
            return NULL;
        found = differs ? path : found;
        path += length + (path[length] == '/');
        other += other_length + (other[other_length] == '/');
    }
    return path < end || (*end ? strchr(other, '/') != NULL : *other != '\0') ? NULL : found;
}

/* An xplane does not say what job it is of, and the jobs of a sweep may save at once too. So the names must tell. */
static const char *part_of_machine(const struct directory *directory, const struct directory *other)
{
    const char *path = directory->entry.path;

    if (directory->kind != other->kind)
        return NULL;
    if (directory->kind != RANK_CAPTURE)
        return differing_part(path, other->entry.path, path + strlen(path));

    const char *part = differing_part(path, other->entry.path, base_name(path));

    return part && is_named_for_machine(part) && were_saved_at_once(path, other->entry.path) ? part : NULL;
}

bool may_be_peers(const struct directory *directory, const struct directory *other)
{
    return part_of_machine(directory, other);
}

/* Takes its hosts or ranks, unless one of them is there already. */
static bool take_members(struct gathering *in, const struct capture *capture)
{
    struct intern own = {0};
    bool is_new = true;

    for (const struct found_file *file = capture->files.all.items;
         file < capture->files.all.items + capture->files.all.count; file++) {
        int64_t rank = origin_of(file).rank;
        const char *host = file_stem(file->path, &own.arena);

        if (file->kind == RANK_CAPTURE)
            intern_add(&own, host, strlen(host));
        else if (rank >= 0)
            intern_add(&own, &rank, sizeof rank);
    }
    for (size_t i = 0; i < own.all.count; i++)
        is_new &= intern_find(&in->members, own.all.items[i].bytes, own.all.items[i].length) == NONE;
    for (size_t i = 0; is_new && i < own.all.count; i++)
        intern_add(&in->members, own.all.items[i].bytes, own.all.items[i].length);
    is_new &= own.all.count > 0;
    intern_free(&own);
    return is_new;
}

static int64_t distance_us(const struct gathering *in, const struct capture *capture)
{
    return capture->from_us == UNKNOWN || capture->world_size != in->world_size ? INT64_MAX
                                                                                : llabs(capture->from_us - in->from_us);
}

static bool take_peer(struct gathering *in, struct peer *peer)
{
    struct captures captures = directory_captures(peer->directory, &peer->omissions, in->arena);

    arena_adopt(in->arena, peer->omissions.all.items);
    peer->capture = captures.items[captures.count - 1];
    for (size_t i = 0; i < captures.count; i++)
        if (distance_us(in, &captures.items[i]) < distance_us(in, &peer->capture))
            peer->capture = captures.items[i];
    return (peer->directory->kind == RANK_CAPTURE || distance_us(in, &peer->capture) <= in->within_us) &&
           take_members(in, &peer->capture);
}

struct peers peers_of(const struct directory *directory, struct captures captures, size_t index,
                      const struct tree *tree, struct filter *runs, struct arena *arena)
{
    const struct capture *own = &captures.items[index];
    struct gathering in = {.world_size = own->world_size, own->from_us, WIDEST_START_US, arena};
    bool has_xplanes = directory->kind == RANK_CAPTURE;
    bool seeks = tree->directories.count > 1 && (has_xplanes || (own->world_size > 1 && own->from_us != UNKNOWN)) &&
                 take_members(&in, own) && (has_xplanes || (int64_t)in.members.all.count < own->world_size);
    struct peers peers = {0};
    size_t misses = 0;

    /* What lies nearer to another capture of this directory goes with that. */
    for (size_t i = 0; seeks && i < captures.count; i++)
        if (i != index)
            in.within_us = MIN(in.within_us, distance_us(&in, &captures.items[i]) / 2);
    for (size_t i = 0; seeks && i < tree->directories.count && misses < MOST_MISSES; i++) {
        struct peer peer = {.directory = &tree->directories.items[i]};
        const char *part = part_of_machine(directory, peer.directory);

        if (!part || !filter_matches(runs, peer.directory->entry.path))
            continue;
        if (!take_peer(&in, &peer)) {
            misses++;
            continue;
        }
        vec_push(&peers.all, peer);
        if (!peers.common_path || (size_t)(part - directory->entry.path) < strlen(peers.common_path))
            peers.common_path = arena_text(arena, directory->entry.path, (size_t)(part - directory->entry.path));
    }
    intern_free(&in.members);
    arena_adopt(arena, peers.all.items);
    return peers;
}
