/* chunks.h - Riegeli's container: a row of hashed chunks of records, with a block's header at every 64 KiB. */
#ifndef CHUNKS_H
#define CHUNKS_H
#include "base/wire.h"
#include "base/wire_out.h"

/* Starts with only its source. */
struct chunk_reader {
    const struct source *source;
    uint64_t at; /* less the blocks' headers */
    uint64_t unpacked_bytes;

    /* What was lost so far. */
    uint64_t damaged_bytes, first_damage;
    bool is_cut_off;
};

/* Starts zeroed, and can be used again. */
struct chunk {
    struct wire_out stored, sizes, records;
    struct wire sizes_left, records_left;
};

/* The next sound chunk of records, whole in memory. False at the end, or with err set if the file is refused. */
bool chunk_read(struct chunk_reader *in, struct chunk *chunk, struct error *err);
bool chunk_next_record(struct chunk *chunk, struct wire *record);
void chunk_free(struct chunk *chunk);
#endif
