#include "base/packed.h"

enum { THOUSAND = 1000, WORD = sizeof(uint64_t) };

/* Up to this spread, a search of the table for any entry that is wanted beats looking up a block's values. */
enum { SEARCHED_SPREAD = 32 * PACKED_BLOCK };

void packed_read(struct packed column, uint32_t first, uint32_t end, int64_t *out)
{
    struct packed_block block = column.blocks && first < end ? column.blocks[first / PACKED_BLOCK] : block_of_zeros();

#pragma GCC unroll 4
    for (size_t i = 0; i < end - first; i++)
        out[i] = block_get(&block, first % PACKED_BLOCK + i);
}

int64_t packed_sum(struct packed column, uint32_t first, uint32_t end)
{
    if (first == end)
        return 0;

    const struct packed_block *block = &column.blocks[first / PACKED_BLOCK];
    uint64_t units = 0;

    for (size_t i = 0; i < end - first; i++)
        units += block_units(block, first % PACKED_BLOCK + i);
    return block->least * (end - first) + (int64_t)(units * block->unit);
}

static uint32_t block_end(uint32_t index, uint32_t end)
{
    return MIN(index - index % PACKED_BLOCK + PACKED_BLOCK, end);
}

uint32_t packed_next_set(struct packed column, uint32_t first, uint32_t end)
{
    while (column.blocks && first < end && !packed_at(column, first))
        first = column.blocks[first / PACKED_BLOCK].width ? first + 1 : block_end(first, end);
    return column.blocks ? first : end;
}

uint32_t packed_next_kept(struct packed column, uint32_t first, uint32_t end, const bool *skipped)
{
    while (first < end) {
        struct packed_block block = column.blocks[first / PACKED_BLOCK];
        const uint8_t *at = block.bytes + (size_t)(first % PACKED_BLOCK) * block.width;
        const bool *table = skipped + block.least;
        uint32_t stop = block_end(first, end);

        if (first % PACKED_BLOCK == 0 && block.spread < SEARCHED_SPREAD && !memchr(table, false, block.spread + 1))
            first = stop;
#pragma GCC unroll 4
        for (; first < stop; first++, at += block.width)
            if (!table[(wire_word(at) & block.mask) * block.unit])
                return first;
    }
    return end;
}

uint32_t packed_search(struct packed column, uint32_t low, uint32_t high, int64_t value)
{
    if (low >= high)
        return high;

    uint32_t last = low / PACKED_BLOCK; /* of the blocks that start below the value */

    for (uint32_t left = (high - 1) / PACKED_BLOCK - last + 1; left > 1; left -= left / 2)
        last += column.blocks[last + left / 2].least < value ? left / 2 : 0;
    low = MAX(low, last * PACKED_BLOCK);
    for (uint32_t left = MIN(high, (last + 1) * PACKED_BLOCK) - low + 1; left > 1; left -= left / 2)
        low += block_get(&column.blocks[last], (low + left / 2 - 1) % PACKED_BLOCK) < value ? left / 2 : 0;
    return low;
}

/* The searches advance together and without branches, so that their misses of the cache overlap. */
void packed_search_steps(struct packed column, uint32_t low, uint32_t high, int64_t from, int64_t step, uint32_t *out,
                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = low >= high ? high : low / PACKED_BLOCK;
    if (low >= high)
        return;
    for (uint32_t left = (high - 1) / PACKED_BLOCK - low / PACKED_BLOCK + 1; left > 1; left -= left / 2)
        for (size_t i = 0; i < count; i++)
            out[i] += left / 2 * (column.blocks[out[i] + left / 2].least < from + (int64_t)(i + 1) * step);
    for (size_t i = 0; i < count; i++)
        out[i] = MAX(out[i] * PACKED_BLOCK, low);
    for (uint32_t left = MIN(high - low, PACKED_BLOCK) + 1; left > 1; left -= left / 2) {
        for (size_t i = 0; i < count; i++) {
            uint32_t probe = out[i] + left / 2 - 1;
            bool is_below = packed_at(column, MIN(probe, high - 1)) < from + (int64_t)(i + 1) * step;

            out[i] += left / 2 * (is_below & (probe < high));
        }
    }
}

uint64_t packed_look_up(struct packed column, uint32_t first, uint32_t end, const bool *table)
{
    struct packed_block block = column.blocks[first / PACKED_BLOCK];
    const uint8_t *at = block.bytes + (size_t)(first % PACKED_BLOCK + end - first) * block.width;
    uint64_t bits = 0;

    table += block.least;
#pragma GCC unroll 8
    for (uint32_t i = first; i < end; i++)
        bits = 2 * bits + table[(wire_word(at -= block.width) & block.mask) * block.unit];
    return bits;
}

struct packed_block block_of_zeros(void)
{
    static const uint8_t none[WORD];

    return (struct packed_block){.bytes = none, .unit = 1};
}

static struct packed_block spanning(int64_t least, int64_t most, uint16_t unit)
{
    struct packed_block block = block_of_zeros();

    block.least = least;
    block.unit = unit;
    block.spread = (uint32_t)MIN(most - least, UINT32_MAX);
    for (uint64_t units = (uint64_t)(most - least) / unit; units > block.mask; block.width++)
        block.mask = block.mask << 8 | UINT8_MAX;
    return block;
}

/* Each word spills into the place of the next, and the last one past the end. */
static void write_differences(uint8_t *out, struct packed_block block, const int64_t *values, size_t count)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++, out += block.width)
        memcpy(out, &(uint64_t){htole64((uint64_t)(values[i] - block.least))}, WORD);
}

/* The same in thousands; false if one is not whole. This product, turned by three bits, is the quotient of a multiple
 * of 1000, and has one of its top bits set for any other number. */
static bool write_thousands(uint8_t *out, struct packed_block block, const int64_t *values, size_t count)
{
    const uint64_t inverse_of_125 = 0x1cac083126e978d5U;
    uint64_t all = 0;

#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++, out += block.width) {
        uint64_t product = (uint64_t)(values[i] - block.least) * inverse_of_125, units = product >> 3 | product << 61;

        memcpy(out, &(uint64_t){htole64(units)}, WORD);
        all |= units;
    }
    return all <= UINT64_MAX / 1024;
}

void block_pack(struct packed_block *block, const int64_t *values, size_t count, bool is_sorted, struct arena *arena)
{
    uint8_t bytes[(PACKED_BLOCK + 1) * WORD], *old = (uint8_t *)block->bytes;
    int64_t least = *values, most = values[count - 1];
    size_t old_width = block->width;

#pragma GCC unroll 8
    for (size_t i = is_sorted ? count : 0; i < count; i++) {
        least = MIN(least, values[i]);
        most = MAX(most, values[i]);
    }
    *block = spanning(least, most, THOUSAND);
    if (least == most)
        return;
    if ((most - least) % THOUSAND || !write_thousands(bytes, *block, values, count)) {
        *block = spanning(least, most, 1);
        write_differences(bytes, *block, values, count);
    }

    size_t size = (count - 1) * block->width + WORD;

    block->bytes = memcpy(block->width <= old_width ? old : arena_new(arena, uint8_t, size), bytes, size);
}
