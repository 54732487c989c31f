/* The fuzz target of compressed input. The data, packed in members of either kind, must read and load as it does when
 * plain; and once that is damaged, whatever is still read without complaint must be a start of the data. */
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "export/export.h"
#include "fuzz.h"
#include "load/load.h"

enum { READS = 24, LONGEST_READ = 3000, MEMBER_SLACK = 1024 };

struct bytes {
    VEC(uint8_t) all;
};

static void require(bool holds, const char *promise)
{
    if (!holds) {
        fprintf(stderr, "broken: %s\n", promise);
        abort();
    }
}

static size_t pack_gzip(uint8_t *out, size_t room, const uint8_t *data, uint32_t size)
{
    struct isal_zstream stream;

    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.next_in = (uint8_t *)data;
    stream.avail_in = size;
    stream.next_out = out;
    stream.avail_out = (uint32_t)room;
    require(isal_deflate_stateless(&stream) == COMP_OK, "the data can be gzipped");
    return stream.total_out;
}

static size_t pack_zstd(uint8_t *out, size_t room, const uint8_t *data, size_t size)
{
    ZSTD_CCtx *packer = ZSTD_createCCtx();

    ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(packer, out, room, data, size);
    ZSTD_freeCCtx(packer);
    require(!ZSTD_isError(size), "the data can be packed with zstd");
    return size;
}

static struct bytes pack(const uint8_t *data, size_t size, uint64_t *dice)
{
    struct bytes out = {0};

    for (size_t at = 0, part; at < size; at += part) {
        part = pick(dice, 3) ? 1 + pick(dice, size - at) : size - at;

        size_t room = 2 * part + MEMBER_SLACK;

        vec_reserve(&out.all, room);
        out.all.count += pick(dice, 2) ? pack_gzip(out.all.items + out.all.count, room, data + at, (uint32_t)part)
                                       : pack_zstd(out.all.items + out.all.count, room, data + at, part);
    }
    return out;
}

static void read_at_random(const struct source *source, const uint8_t *data, size_t size, uint64_t *dice)
{
    uint8_t bytes[LONGEST_READ];

    for (size_t i = 0, offset = 0, got; i < READS; i++, offset += got) {
        size_t wanted = pick(dice, LONGEST_READ);

        offset = pick(dice, 4) ? offset : pick(dice, size + 9);
        require(source_read_some(source, offset, bytes, wanted, &got), "sound bytes can be read");
        require(got == MIN(wanted, size - MIN(offset, size)), "a read ends only at the end");
        require(!got || memcmp(bytes, data + offset, got) == 0, "a read gives the data");
    }
}

static void check_reads(const char *path, const uint8_t *data, size_t size, bool is_damaged, uint64_t *dice)
{
    struct progress progress = {0};
    struct source source;
    struct error err;

    require(source_open_streaming(&source, path, pick(dice, 2), &progress, &err), "the file opens");
    if (!is_damaged)
        read_at_random(&source, data, size, dice);

    bool ok = pick(dice, 2) ? source_settle(&source, &err) : source_keep(&source, &err);

    require(is_damaged || (ok && source.size == size && !source.cut_off), "a sound file is whole");
    /* Damage to the magic makes a plain file, and other damage may pass for a cut, which no checksum covers. */
    if (ok ? source.inflow && !source.cut_off : source_salvage(&source)) {
        require(source.size <= size, "damage adds nothing");
        read_at_random(&source, data, source.size, dice);
    }
    source_close(&source);
}

/* Of the events with their arguments; 0 if the file has none. */
static uint64_t hash_of_load(const char *path, bool is_viewed)
{
    struct load_request asked = {&path, 1, .hints = {"", "", ""}, .is_viewed = is_viewed};
    struct query query = query_default();
    struct progress progress = {0};
    struct arena arena = {0};
    struct request request;
    struct error err;
    struct run *run = run_load(&asked, &progress, &err);
    uint64_t hash = 0;

    if (run && host_event_count(run->hosts.items[0]) && !host_is_summary(run->hosts.items[0])) {
        char *text = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&text, &size);

        if (request_open(&request, run, &query, &arena, &progress, &err))
            export_chrome(&request, NULL, out, &err);
        request_close(&request, &err);
        fclose(out);
        hash = hash_bytes(text, size);
        free(text);
    }
    arena_free(&arena);
    run_free(run);
    return hash;
}

static void damage(struct bytes *packed, uint64_t *dice)
{
    size_t at = pick(dice, packed->all.count);

    if (pick(dice, 2))
        packed->all.items[at] ^= (uint8_t)(1 + pick(dice, UINT8_MAX));
    else if (pick(dice, 2))
        memset(packed->all.items + at, 0, packed->all.count - at);
    else
        packed->all.count = at;
}

void fuzz_stream(const uint8_t *data, size_t size, const char *path)
{
    uint64_t dice = hash_bytes(data, size);
    struct bytes packed = pack(data, size, &dice);
    /* Any other may be compressed itself, or a database, which is opened by its path. */
    bool is_json = size && (*data == '{' || *data == '[');

    if (!size)
        return;
    write_input(path, data, size);

    uint64_t plain = is_json ? hash_of_load(path, false) : 0;

    parallel_set_threads(1 + pick(&dice, 3));
    write_input(path, packed.all.items, packed.all.count);
    check_reads(path, data, size, false, &dice);
    require(hash_of_load(path, pick(&dice, 2)) == plain || !is_json, "a packed trace loads as the plain one");
    damage(&packed, &dice);
    write_input(path, packed.all.items, packed.all.count);
    check_reads(path, data, size, true, &dice);
    hash_of_load(path, pick(&dice, 2));
    parallel_set_threads(1);
    unlink(path);
    free(packed.all.items);
}
