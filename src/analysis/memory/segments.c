#include "analysis/memory/segments.h"

#include <stdlib.h>

/* PyTorch rounds every block up to this, and records what was asked for. */
enum { BLOCK_UNIT = 512 };

struct edge {
    uint64_t address;
    int32_t rise;   /* in how many segments cover what follows */
    int32_t starts; /* segments that do not join the one before */
};

struct edges {
    VEC(struct edge) all;
};

struct block {
    uint64_t from, until;
};

static void add_edges(struct edges *edges, uint64_t address, int64_t bytes, bool joins, int32_t sign)
{
    vec_push(&edges->all, (struct edge){address, sign, joins ? 0 : sign});
    vec_push(&edges->all, (struct edge){address + (uint64_t)bytes, -sign, 0});
}

/* Both structs start with their address. */
static int by_address(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The segments at the end, less what came later, and with what went later. */
static struct edges edges_at(const struct allocator *allocator, int64_t position)
{
    const struct host *host = allocator->host;
    struct edges edges = {0};

    for (size_t i = 0; i < host->segments.count; i++) {
        const struct segment *segment = &host->segments.items[i];

        if (segment->allocator == allocator->name)
            add_edges(&edges, segment->address, segment->bytes, segment->is_expandable, 1);
    }
    for (int64_t i = position + 1; i < allocator->count; i++) {
        const struct snapshot *later = &allocator->snapshots[i];

        if (later->kind == SNAPSHOT_SEGMENT || later->kind == SNAPSHOT_MAPPING)
            add_edges(&edges, later->address, later->bytes, later->kind == SNAPSHOT_MAPPING, later->frees ? 1 : -1);
    }
    vec_sort(&edges.all, by_address);
    return edges;
}

static struct segment_rows join_edges(const struct allocator *allocator, const struct edges *edges, struct arena *arena)
{
    VEC(struct segment_row) rows = {0};
    int64_t cover = 0;

    for (size_t i = 0; i < edges->all.count;) {
        uint64_t address = edges->all.items[i].address;
        bool was_covered = cover > 0;
        int64_t starts = 0;

        for (; i < edges->all.count && edges->all.items[i].address == address; i++) {
            cover += edges->all.items[i].rise;
            starts += edges->all.items[i].starts;
        }
        if (was_covered)
            vec_last(&rows)->bytes = (int64_t)(address - vec_last(&rows)->address);
        if (cover > 0 && (!was_covered || starts > 0))
            vec_push(&rows, (struct segment_row){allocator->host_name, allocator->name, .address = address});
    }
    return (struct segment_rows){arena_adopt(arena, rows.items), rows.count, edges->all.count ? 0 : UNKNOWN};
}

static void mark_used(struct segment_row *row, struct block block)
{
    double cell_bytes = (double)row->bytes / MAP_CELLS;
    double from = (double)(block.from - row->address) / cell_bytes,
           until = (double)(block.until - row->address) / cell_bytes;

    for (int cell = (int)from; cell < MAP_CELLS && cell < until; cell++)
        row->filled[cell] += fmin(until, cell + 1) - fmax(from, cell);
    row->used_bytes += (int64_t)(block.until - block.from);
    row->blocks++;
}

/* Returns how many of the blocks lie before its end. */
static size_t fill_segment(struct segment_row *row, const struct block *blocks, size_t first, size_t count)
{
    uint64_t at = row->address, end = at + (uint64_t)row->bytes;

    for (; first < count && blocks[first].from < end; first++) {
        if (blocks[first].from < at)
            continue;
        row->largest_free_bytes = MAX(row->largest_free_bytes, (int64_t)(blocks[first].from - at));
        at = MIN(blocks[first].until, end);
        mark_used(row, (struct block){blocks[first].from, at});
    }
    row->largest_free_bytes = MAX(row->largest_free_bytes, (int64_t)(end - at));
    row->free_bytes = row->bytes - row->used_bytes;
    return first;
}

static int by_free_bytes(const void *left, const void *right)
{
    const struct segment_row *a = left, *b = right;

    return a->free_bytes != b->free_bytes ? COMPARE(b->free_bytes, a->free_bytes) : COMPARE(a->address, b->address);
}

struct segment_rows segments_at(const struct allocator *allocator, int64_t position, struct arena *arena)
{
    struct edges edges = edges_at(allocator, position);
    struct segment_rows rows = join_edges(allocator, &edges, arena);
    struct block_walk walk = block_walk_start(allocator);
    VEC(struct block) blocks = {0};

    for (struct block_life life; rows.count && block_walk_next(&walk, &life);)
        if (life.first <= position && position < life.end)
            vec_push(&blocks, (struct block){life.block->address,
                                             life.block->address + ((uint64_t)life.block->bytes + BLOCK_UNIT - 1) /
                                                                       BLOCK_UNIT * BLOCK_UNIT});
    vec_sort(&blocks, by_address);
    for (size_t i = 0, next = 0; i < rows.count; i++) {
        next = fill_segment(&rows.items[i], blocks.items, next, blocks.count);
        rows.largest_free_bytes = MAX(rows.largest_free_bytes, rows.items[i].largest_free_bytes);
    }
    sort(rows.items, rows.count, sizeof *rows.items, by_free_bytes);
    free(edges.all.items);
    free(blocks.items);
    return rows;
}
