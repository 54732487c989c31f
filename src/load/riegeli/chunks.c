/* A block's header only helps to find a chunk after damage. A search for the next sound chunk's header loses less, so
 * they go unread. */
#include "load/riegeli/chunks.h"

#include <brotli/decode.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/limits.h"
#include "load/riegeli/highway_hash.h"

enum { BLOCK = 65536, BLOCK_HEADER = 24, BLOCK_ROOM = BLOCK - BLOCK_HEADER, CHUNK_HEADER = 40, SEARCH_AT_ONCE = 4096 };

struct header {
    uint64_t size, hash, record_count, unpacked_size;
    uint8_t type;
};

static uint64_t with_block_headers(uint64_t at)
{
    return at + (at + BLOCK_ROOM - 1) / BLOCK_ROOM * BLOCK_HEADER;
}

static uint64_t less_block_headers(uint64_t offset)
{
    return offset / BLOCK * BLOCK_ROOM + MAX(offset % BLOCK, BLOCK_HEADER) - BLOCK_HEADER;
}

static bool read_across_blocks(const struct source *source, uint64_t at, uint8_t *out, size_t size)
{
    for (size_t part; size; at += part, out += part, size -= part) {
        part = MIN(size, BLOCK_ROOM - at % BLOCK_ROOM);
        if (!source_read(source, at + (at / BLOCK_ROOM + 1) * BLOCK_HEADER, out, part))
            return false;
    }
    return true;
}

static bool has_hash(const uint8_t *bytes, size_t size, uint64_t hash)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    /* A fuzzer would never get past it. */
    return true;
#endif
    return highway_hash(bytes, size) == hash;
}

/* The hash is slow, and a search tries every byte: a type is a letter, and no chunk is near 2^48 bytes. */
static bool decode_header(const uint8_t *bytes, struct header *header)
{
    *header = (struct header){.size = wire_word(bytes + 8),
                              .hash = wire_word(bytes + 16),
                              .type = bytes[24],
                              .record_count = wire_word(bytes + 24) >> 8,
                              .unpacked_size = wire_word(bytes + 32)};
    return header->type >= 'A' && !(header->size >> 48) && has_hash(bytes + 8, CHUNK_HEADER - 8, wire_word(bytes));
}

/* Moves to the first sound header from here on, or else to the end. */
static bool find_header(struct chunk_reader *in, uint64_t end, struct header *header)
{
    uint8_t window[SEARCH_AT_ONCE];

    while (end - in->at >= CHUNK_HEADER) {
        size_t size = MIN(end - in->at, sizeof window);

        if (!read_across_blocks(in->source, in->at, window, size))
            break;
        for (size_t i = 0; i + CHUNK_HEADER <= size; i++, in->at++)
            if (decode_header(window + i, header))
                return true;
    }
    in->at = end;
    return false;
}

/* A chunk takes at least a byte of the file for each record, and cannot end right after a block's header. */
static uint64_t chunk_end(uint64_t start, const struct header *header)
{
    uint64_t least = with_block_headers(start) + header->record_count;

    return MAX(start + CHUNK_HEADER + header->size,
               less_block_headers(least) + (least % BLOCK > 0 && least % BLOCK <= BLOCK_HEADER));
}

static uint8_t *resize(struct wire_out *buffer, size_t size)
{
    if (size >= buffer->capacity) {
        free(buffer->items);
        *buffer = (struct wire_out){xmalloc(size + 1), .capacity = size + 1};
    }
    buffer->count = size;
    return buffer->items;
}

/* A packed buffer starts with its unpacked size, which may be no more than the most. */
static bool unpack(uint8_t method, struct wire packed, uint64_t most, struct wire_out *room, struct wire *plain)
{
    uint64_t stated;

    *plain = packed;
    if (!method)
        return true;
    if (!wire_varint(&packed, &stated) || stated > most)
        return false;

    size_t packed_size = (size_t)(packed.end - packed.at), size = stated;
    uint8_t *out = resize(room, stated);

    *plain = (struct wire){out, out + stated, false};
    switch (method) {
    case 'b':
        return BrotliDecoderDecompress(packed_size, packed.at, &size, out) == BROTLI_DECODER_RESULT_SUCCESS &&
               size == stated;
    case 's':
        return snappy_uncompress((const char *)packed.at, packed_size, (char *)out, &size) == SNAPPY_OK &&
               size == stated;
    case 'z':
        return ZSTD_decompress(out, stated, packed.at, packed_size) == stated;
    default:
        return false;
    }
}

static bool sizes_add_up(struct chunk rest, uint64_t record_count)
{
    for (struct wire record; chunk_next_record(&rest, &record);)
        record_count--;
    return !record_count && !rest.sizes_left.bad && rest.records_left.at == rest.records_left.end;
}

bool chunk_next_record(struct chunk *chunk, struct wire *record)
{
    struct wire *records = &chunk->records_left;
    uint64_t size;

    if (chunk->sizes_left.at == chunk->sizes_left.end || !wire_varint(&chunk->sizes_left, &size))
        return false;
    if (size > (uint64_t)(records->end - records->at))
        return wire_fail(&chunk->sizes_left);
    *record = (struct wire){records->at, records->at + size, false};
    records->at = record->end;
    return true;
}

/* A record's size takes a byte, and one more for each 7 bits. */
static uint64_t most_for_sizes(const struct header *header)
{
    return header->record_count + header->unpacked_size / 128;
}

static bool read_data(const struct source *source, uint64_t start, const struct header *header, struct chunk *chunk)
{
    uint8_t *data = resize(&chunk->stored, header->size);
    uint64_t sizes_size;

    if (!header->size || !read_across_blocks(source, start + CHUNK_HEADER, data, header->size) ||
        !has_hash(data, header->size, header->hash))
        return false;

    struct wire rest = {data + 1, data + header->size, false};

    return wire_varint(&rest, &sizes_size) && sizes_size <= (uint64_t)(rest.end - rest.at) &&
           unpack(data[0], (struct wire){rest.at, rest.at + sizes_size, false}, most_for_sizes(header), &chunk->sizes,
                  &chunk->sizes_left) &&
           unpack(data[0], (struct wire){rest.at + sizes_size, rest.end, false}, header->unpacked_size, &chunk->records,
                  &chunk->records_left) &&
           sizes_add_up(*chunk, header->record_count);
}

static bool may_read(struct chunk_reader *in, const struct header *header, struct error *err)
{
    if (header->type == 't')
        return error_set(err, ERROR_IO,
                         "a Riegeli file with transposed chunks, which no profiler writes; write its records again "
                         "without the option `transpose`");
    if (header->type != 'r')
        return error_set(err, ERROR_IO, "a Riegeli file with records in chunks of an unknown type, %#x", header->type);
    if (__builtin_add_overflow(in->unpacked_bytes, header->unpacked_size, &in->unpacked_bytes))
        return limit_refuse(LIMIT_EXPANSION, err);
    return limit_check_expansion(in->unpacked_bytes, in->source->size, err);
}

static void note_damage(struct chunk_reader *in, uint64_t from)
{
    if (!in->damaged_bytes)
        in->first_damage = with_block_headers(from);
    in->damaged_bytes += with_block_headers(in->at) - with_block_headers(from);
}

bool chunk_read(struct chunk_reader *in, struct chunk *chunk, struct error *err)
{
    uint64_t end = less_block_headers(in->source->size);

    /* XLA pads its files to whole blocks. */
    in->is_cut_off |= in->source->cut_off || in->source->size % BLOCK;
    while (in->at < end) {
        uint64_t expected = in->at;
        struct header header;
        bool is_found = find_header(in, end, &header);
        uint64_t start = in->at;

        if (is_found || end - expected >= CHUNK_HEADER)
            note_damage(in, expected);
        else
            in->is_cut_off = true;
        if (!is_found)
            break;
        in->at = chunk_end(start, &header);
        if (in->at > end) {
            in->is_cut_off = true;
            break;
        }
        if (!header.record_count)
            continue;
        if (!may_read(in, &header, err))
            return false;
        if (read_data(in->source, start, &header, chunk))
            return true;
        note_damage(in, start);
    }
    return false;
}

void chunk_free(struct chunk *chunk)
{
    free(chunk->stored.items);
    free(chunk->sizes.items);
    free(chunk->records.items);
}
