/* packed.h - a column of integers, in blocks. A block keeps its least value, and of the others only the difference,
 * in as few bytes as the block's spread needs. Starts zeroed, which is a column of zeros. */
#ifndef PACKED_H
#define PACKED_H
#include <stdint.h>

#include "base/arena.h"
#include "base/wire.h"

enum { PACKED_BLOCK = 128 };

struct packed_block {
    int64_t least;
    const uint8_t *bytes;
    uint64_t mask;
    uint32_t spread; /* from its least value to its greatest; UINT32_MAX if that is more */
    uint16_t width;  /* bytes a value */
    uint16_t unit;   /* most clocks count nanoseconds, and we count picoseconds */
};

struct packed {
    struct packed_block *blocks;
};

static inline uint64_t block_units(const struct packed_block *block, size_t index)
{
    return wire_word(block->bytes + index * block->width) & block->mask;
}

static inline int64_t block_get(const struct packed_block *block, size_t index)
{
    return block->least + (int64_t)(block_units(block, index) * block->unit);
}

/* For a column that is known to be stored. */
static inline int64_t packed_at(struct packed column, uint32_t index)
{
    return block_get(&column.blocks[index / PACKED_BLOCK], index % PACKED_BLOCK);
}

static inline int64_t packed_get(struct packed column, uint32_t index)
{
    return column.blocks ? packed_at(column, index) : 0;
}

/* Values [first, end), which lie in one block. */
void packed_read(struct packed column, uint32_t first, uint32_t end, int64_t *out);
int64_t packed_sum(struct packed column, uint32_t first, uint32_t end);

/* The first of [first, end) that is not zero; end if all are. */
uint32_t packed_next_set(struct packed column, uint32_t first, uint32_t end);

/* The same for a value that is an index into `skipped`, and false there. */
uint32_t packed_next_kept(struct packed column, uint32_t first, uint32_t end, const bool *skipped);

/* A column's blocks lie apart in memory, where the processor cannot guess them. */
static inline void packed_prefetch(struct packed column, uint32_t index)
{
    const struct packed_block *block = &column.blocks[index / PACKED_BLOCK];

    __builtin_prefetch(block->bytes + (size_t)(index % PACKED_BLOCK) * block->width);
}

/* In a sorted column: the first of [low, high) that is at least the value; high if none is. */
uint32_t packed_search(struct packed column, uint32_t low, uint32_t high, int64_t value);

/* The same for each of from + step, from + 2 * step and so on. */
void packed_search_steps(struct packed column, uint32_t low, uint32_t high, int64_t from, int64_t step, uint32_t *out,
                         size_t count);

/* A bit for each of up to 64 values in one block: what the table has at that index. */
uint64_t packed_look_up(struct packed column, uint32_t first, uint32_t end, const bool *table);

struct packed_block block_of_zeros(void);

/* Gives a block its values, within 2^62 of zero; in the bytes that it has, if they fit. */
void block_pack(struct packed_block *block, const int64_t *values, size_t count, bool is_sorted, struct arena *arena);
#endif
