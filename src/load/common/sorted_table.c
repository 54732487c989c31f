#include "load/common/sorted_table.h"

#include <inttypes.h>
#include <snappy-c.h>
#include <stdlib.h>

/* Snappy cannot shrink its input to less than a part in 22. */
enum { FOOTER = 48, TRAILER = 5, MOST_EXPANSION = 32 };

bool is_sorted_table(const struct source *source)
{
    char magic[8];

    return source->size >= FOOTER && source_read(source, source->size - 8, magic, 8) &&
           memcmp(magic, "\x57\xfb\x80\x8b\x24\x75\x47\xdb", 8) == 0;
}

static uint32_t little_endian(const uint8_t *bytes)
{
    uint32_t value;

    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

/* CRC-32C, masked as LevelDB does. */
static uint32_t checksum(const uint8_t *bytes, size_t size)
{
    uint32_t table[256], sum = UINT32_MAX;

    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0x82f63b78 : 0);
    }
    for (size_t i = 0; i < size; i++)
        sum = table[(sum ^ bytes[i]) & 255] ^ sum >> 8;
    return (~sum >> 15 | ~sum << 17) + 0xa282ead8;
}

static bool has_its_checksum(const uint8_t *bytes, size_t size)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    /* A fuzzer would never get past it. */
    return true;
#endif
    return checksum(bytes, size) == little_endian(bytes + size);
}

/* The entries of the block that the handle points to, without the restart offsets after them. */
static bool read_block(const struct source *source, struct wire *handle, struct wire *entries, struct arena *arena)
{
    uint64_t offset, size;

    if (!wire_varint(handle, &offset) || !wire_varint(handle, &size) || size > source->size ||
        offset > source->size - size)
        return false;

    uint8_t *stored = arena_alloc(arena, size + TRAILER, 1), *plain = stored;
    size_t length = size;

    if (!source_read(source, offset, stored, size + TRAILER) || !has_its_checksum(stored, size + 1) || stored[size] > 1)
        return false;
    if (stored[size]) {
        if (snappy_uncompressed_length((char *)stored, size, &length) != SNAPPY_OK || length / MOST_EXPANSION > size)
            return false;
        plain = arena_alloc(arena, length + 1, 1);
        if (snappy_uncompress((char *)stored, size, (char *)plain, &length) != SNAPPY_OK)
            return false;
    }
    if (length < 4 || little_endian(plain + length - 4) >= length / 4)
        return false;
    *entries = (struct wire){plain, plain + length - 4 - 4 * (size_t)little_endian(plain + length - 4), false};
    return true;
}

/* A key starts with part of the one before it. */
static bool read_entries(struct wire block, struct table_entries *entries)
{
    struct table_entry entry = {0};

    while (block.at < block.end) {
        uint64_t shared, fresh, size;

        if (!wire_varint(&block, &shared) || !wire_varint(&block, &fresh) || !wire_varint(&block, &size) ||
            shared > entry.key_size || fresh > (uint64_t)(block.end - block.at) ||
            size > (uint64_t)(block.end - block.at) - fresh)
            return false;
        for (size_t i = shared; i + 1 < sizeof entry.key; i++)
            entry.key[i] = i - shared < fresh ? block.at[i - shared] : 0;
        entry.key_size = shared + fresh;
        entry.value = (struct wire){block.at + fresh, block.at + fresh + size, false};
        block.at = entry.value.end;
        vec_push(&entries->all, entry);
    }
    return true;
}

bool sorted_table_read(const struct source *source, struct table_entries *entries, struct arena *arena,
                       struct error *err)
{
    uint8_t footer[FOOTER];
    struct wire handles = {footer, footer + FOOTER, false}, block;
    struct table_entries index = {0};
    uint64_t unwanted[2];

    if (!is_sorted_table(source) || !source_read(source, source->size - FOOTER, footer, FOOTER))
        return error_set(err, ERROR_IO, "cut off: a sorted table has its index at the end");

    bool ok = wire_varint(&handles, &unwanted[0]) && wire_varint(&handles, &unwanted[1]) &&
              read_block(source, &handles, &block, arena) && read_entries(block, &index);

    for (size_t i = 0; ok && i < index.all.count; i++)
        ok = read_block(source, &index.all.items[i].value, &block, arena) && read_entries(block, entries);
    free(index.all.items);
    return ok || error_set(err, ERROR_IO, "a block of the table is damaged");
}
