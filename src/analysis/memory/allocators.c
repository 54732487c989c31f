#include "analysis/memory/allocators.h"

#include <stdlib.h>

#include "base/text.h"
#include "names/memory/buffers.h"
#include "names/sources.h"

/* GPU_3_bfc, or on a TPU just 3, serves device 3. */
static bool serves_a_device_in_scope(struct request *request, const struct host *host, const char *name)
{
    const char *digits = name + strcspn(name, "0123456789");

    for (size_t i = 0; i < host->processes.count; i++) {
        const struct process *process = &host->processes.items[i];

        if ((*digits ? process->position.ordinal == strtoll(digits, NULL, 10) : process->kind == PROCESS_HOST) &&
            request_has_process(request, process))
            return true;
    }
    return filter_matches(&request->devices, name);
}

bool allocator_is_in_scope(struct request *request, const struct host *host, const char *name)
{
    return filter_matches(&request->allocators, name) && serves_a_device_in_scope(request, host, name);
}

static void find_peak(struct allocator *allocator, struct range range)
{
    const struct snapshot *snapshots = allocator->snapshots;

    for (int64_t i = 0; i < allocator->count && snapshots[i].at_ps < range.until_ps; i++) {
        allocator->first = snapshots[i].at_ps <= range.from_ps || snapshots[i].is_older ? i : allocator->first;
        allocator->end = i + 1;
    }
    allocator->in_scope = allocator->end - allocator->first;
    allocator->peak_position = allocator->first;
    for (int64_t i = allocator->first; i < allocator->end; i++) {
        /* A release reports the use before it as well as after, so an allocation has the better claim to a peak. */
        if (snapshot_used_bytes(&snapshots[i]) + !snapshots[i].frees >
            snapshot_used_bytes(&snapshots[allocator->peak_position]))
            allocator->peak_position = i;
        allocator->lifetime_peak_bytes = MAX(allocator->lifetime_peak_bytes, snapshots[i].lifetime_peak_bytes);
        if (snapshots[i].reserved_bytes)
            allocator->reserved_peak_bytes = MAX(allocator->reserved_peak_bytes, snapshots[i].reserved_bytes);
    }

    const struct snapshot *peak = &snapshots[allocator->peak_position];

    allocator->peak_bytes = snapshot_used_bytes(peak);
    allocator->capacity_bytes = peak->free_bytes == UNKNOWN ? UNKNOWN : allocator->peak_bytes + peak->free_bytes;
    allocator->used_share = ratio((double)allocator->peak_bytes, (double)allocator->capacity_bytes);
    allocator->fragmentation_share = peak->fragmentation_share;
    allocator->peak_at_ps = peak->at_ps + allocator->host->offset_ps;
}

static struct allocators list_allocators(struct request *request,
                                         const struct snapshots *snapshots_of(const struct host *))
{
    VEC(struct allocator) found = {0};
    bool any = false;

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];
        const struct snapshots *all = request_has_host(request, host) ? snapshots_of(host) : &(struct snapshots){0};
        const struct snapshot *snapshots = all->items;
        size_t count = all->count;

        any |= request_has_host(request, host) ? count > 0 : host_has_snapshots(host);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && snapshots[end].allocator == snapshots[first].allocator)
                end++;

            struct allocator allocator = {host->name,
                                          snapshots[first].allocator,
                                          host,
                                          &snapshots[first],
                                          (int64_t)(end - first),
                                          .lifetime_peak_bytes = UNKNOWN,
                                          .reserved_peak_bytes = UNKNOWN};

            find_peak(&allocator, request_range(request, host));
            if (allocator.in_scope && allocator_is_in_scope(request, host, allocator.name))
                vec_push(&found, allocator);
        }
    }
    return (struct allocators){arena_adopt(request->arena, found.items), found.count,
                               found.count ? NULL
                               : any       ? "no allocator is in this scope"
                                           : "this profile has no allocator events: JAX and TensorFlow may record "
                                             "none on the CPU, and PyTorch needs profile_memory=True"};
}

struct allocators allocators_compute(struct request *request)
{
    return list_allocators(request, host_snapshots);
}

struct allocators allocator_peaks(struct request *request)
{
    return list_allocators(request, request_has_range(request) ? host_snapshots : host_peak_snapshots);
}

const struct allocator *fullest_allocator(const struct allocators *allocators)
{
    const struct allocator *fullest = NULL;

    for (size_t i = 0; i < allocators->count; i++)
        if (!fullest || allocators->items[i].peak_bytes > fullest->peak_bytes)
            fullest = &allocators->items[i];
    return fullest;
}

/* For each of a host's snapshots, the one that frees or allocated the same block; or NONE. */
static const void *pair_snapshots(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    const struct snapshot *snapshots = host_snapshots(host)->items;
    size_t count = host_snapshots(host)->count;
    uint32_t *partners = arena_new(arena, uint32_t, count);
    struct idmap open = {0}; /* by address: 1 + the snapshot, or 0 once it is freed */

    for (uint32_t i = 0; i < count; i++) {
        if (i && snapshots[i].allocator != snapshots[i - 1].allocator)
            idmap_free(&open);

        uint32_t earlier = idmap_get(&open, snapshots[i].address);

        partners[i] = NONE;
        if (snapshots[i].kind != SNAPSHOT_BLOCK)
            continue;
        /* An address that is given out again was freed unseen. */
        if (earlier != NONE && earlier) {
            partners[earlier - 1] = i;
            partners[i] = snapshots[i].frees ? earlier - 1 : NONE;
        } else if (earlier != NONE && snapshots[i].frees) {
            partners[i] = i;
        }
        idmap_put(&open, snapshots[i].address, snapshots[i].frees ? 0 : i + 1);
    }
    idmap_free(&open);
    return partners;
}

struct block_walk block_walk_start(const struct allocator *allocator)
{
    return (struct block_walk){allocator, memo_get(allocator->host->results, pair_snapshots, allocator->host, 0),
                               (uint32_t)(allocator->snapshots - host_snapshots(allocator->host)->items), 0};
}

bool block_walk_next(struct block_walk *walk, struct block_life *life)
{
    while (walk->next < walk->allocator->count) {
        int64_t position = walk->next++;
        const struct snapshot *block = &walk->allocator->snapshots[position];
        uint32_t partner = walk->partners[walk->base + position];

        if (block->kind != SNAPSHOT_BLOCK || !block->address || block->bytes == UNKNOWN ||
            (block->frees && partner != NONE))
            continue;
        *life = (struct block_life){block, block->frees || block->is_older ? 0 : position,
                                    partner == NONE ? walk->allocator->count : partner - walk->base};
        life->end = block->frees ? position : life->end;
        return true;
    }
    return false;
}

static int by_size(const void *left, const void *right)
{
    const struct allocation_row *a = left, *b = right;

    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->allocated_at_ps, b->allocated_at_ps);
}

struct lister {
    const struct allocator *allocator;
    struct intern keys; /* in step with rows */
    VEC(struct allocation_row) rows;
    int64_t listed_bytes;
    struct arena *arena;
};

static struct allocation_row row_for(const struct lister *in, const struct snapshot *block,
                                     const struct snapshot *release)
{
    const struct allocator *allocator = in->allocator;
    const char *unowned = block->frees || block->is_older ? "(from before the capture)" : "(no owner recorded)";
    bool is_timed = !block->frees && !block->is_older && block->address;

    return (struct allocation_row){.host_name = allocator->host_name,
                                   .allocator = allocator->name,
                                   .name = block->owner && !block->frees ? block->owner : unowned,
                                   .region = block->region,
                                   .type = block->type,
                                   .shape = block->shape,
                                   .each_bytes = block->bytes,
                                   .requested_bytes = block->requested_bytes,
                                   .allocated_at_ps = is_timed ? block->at_ps + allocator->host->offset_ps : UNKNOWN,
                                   .freed_at_ps = release ? release->at_ps + allocator->host->offset_ps : UNKNOWN,
                                   .role = block->role,
                                   .stack = block->stack,
                                   .source = block->stack ? user_source("", block->stack, in->arena) : NULL};
}

static void add_block(struct lister *in, const struct snapshot *block, const struct snapshot *release)
{
    const uint64_t key[] = {block->frees ? 1 : (uintptr_t)block->owner,
                            (uintptr_t)block->stack,
                            block->role,
                            (uintptr_t)block->region,
                            (uintptr_t)block->type,
                            (uintptr_t)block->shape,
                            (uint64_t)block->bytes,
                            (uint64_t)block->requested_bytes};
    uint32_t index = intern_add(&in->keys, key, sizeof key);

    if (index == in->rows.count)
        vec_push(&in->rows, row_for(in, block, release));
    in->rows.items[index].count++;
    in->rows.items[index].bytes = add_capped(in->rows.items[index].bytes, block->bytes);
    in->listed_bytes = add_capped(in->listed_bytes, block->bytes);
}

static void add_lump(struct lister *in, const char *name, int64_t bytes)
{
    if (bytes > 0)
        vec_push(&in->rows,
                 (struct allocation_row){in->allocator->host_name, in->allocator->name, name, NULL, NULL, NULL, UNKNOWN,
                                         UNKNOWN, bytes, UNKNOWN, 0, UNKNOWN, UNKNOWN, .role = BUFFER_UNKNOWN});
}

void list_allocations(struct request *request, const struct allocator *allocator, int64_t position,
                      struct allocation_rows *rows)
{
    const struct snapshot *now = &allocator->snapshots[position];
    struct block_walk walk = block_walk_start(allocator);
    struct lister in = {.allocator = allocator, .arena = request->arena};
    bool lists_some =
        allocator->host->stored.peak_blocks.count || (allocator->count == 1 && now->kind == SNAPSHOT_FAILURE);
    bool has_blocks = false; /* old tracers give sizes without addresses */

    for (struct block_life life; block_walk_next(&walk, &life); has_blocks = true)
        if (life.first <= position && position < life.end)
            add_block(&in, life.block, life.end < allocator->count ? &allocator->snapshots[life.end] : NULL);
    for (size_t i = 0; i < allocator->host->stored.peak_blocks.count; i++) {
        const struct snapshot *block = &allocator->host->stored.peak_blocks.items[i];

        if (block->allocator == now->allocator && snapshot_used_bytes(block) == snapshot_used_bytes(now))
            add_block(&in, block, NULL);
    }
    add_lump(&in, lists_some || !has_blocks ? "(not listed)" : "(older blocks, never seen)",
             now->heap_bytes - in.listed_bytes);
    add_lump(&in, "(stack)", now->stack_bytes);
    vec_sort(&in.rows, by_size);
    for (struct allocation_row *row = in.rows.items; row && row < in.rows.items + in.rows.count; row++) {
        row->role_name = buffer_role_names[row->role];
        row->used_share = ratio((double)row->bytes, (double)snapshot_used_bytes(now));
        if (filter_matches(&request->filter.filter, request->filter.field == FIELD_SHAPE ? row->shape : row->name))
            vec_push(&rows->all, *row);
    }
    free(in.rows.items);
    intern_free(&in.keys);
}
