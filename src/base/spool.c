#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/alloc.h"

/* Below 1, zstd leaves literals as they are: an xplane then packs a third faster, and only a fiftieth larger. */
enum { LEVEL = -1, LARGEST_PACKED = ZSTD_COMPRESSBOUND(SPOOL_BLOCK), CACHED_BLOCKS = 256 };

struct block {
    uint64_t offset; /* in the file */
    uint32_t packed_size, size;
};

struct spool {
    int fd;
    uint64_t id; /* unlike its address, never used again */
    _Atomic uint64_t file_size;
    pthread_mutex_t lock; /* of the blocks */
    VEC(struct block) blocks;
};

/* One for all spools, since a run may have hundreds. */
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static struct cached {
    uint64_t spool, index;
    char bytes[SPOOL_BLOCK];
} cache[CACHED_BLOCKS];

static const char *spool_directory(void)
{
    const char *directory = getenv("TMPDIR");

    return directory && *directory ? directory : "/tmp";
}

static bool fail_to_spool(struct error *err)
{
    return error_set(err, ERROR_IO, "cannot unpack it in %s: %s; set TMPDIR to a directory with room",
                     spool_directory(), strerror(errno));
}

struct spool *spool_new(struct error *err)
{
    static _Atomic uint64_t last_id;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/xpview-XXXXXX", spool_directory());

    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0) {
        fail_to_spool(err);
        return NULL;
    }
    unlink(path);

    struct spool *spool = xmalloc(sizeof *spool);

    *spool = (struct spool){.fd = fd, .id = ++last_id, .lock = PTHREAD_MUTEX_INITIALIZER};
    return spool;
}

void spool_free(struct spool *spool)
{
    if (!spool)
        return;
    close(spool->fd);
    free(spool->blocks.items);
    free(spool);
}

static bool write_at(int fd, const char *bytes, size_t size, uint64_t offset)
{
    for (size_t at = 0; at < size;) {
        ssize_t written = pwrite(fd, bytes + at, size - at, (off_t)(offset + at));

        if (written < 0)
            return false;
        at += (size_t)written;
    }
    return true;
}

static void set_block(struct spool *spool, size_t index, struct block block)
{
    pthread_mutex_lock(&spool->lock);
    while (spool->blocks.count <= index)
        vec_push(&spool->blocks, (struct block){0});
    spool->blocks.items[index] = block;
    pthread_mutex_unlock(&spool->lock);
}

static struct block get_block(struct spool *spool, size_t index)
{
    pthread_mutex_lock(&spool->lock);

    struct block block = index < spool->blocks.count ? spool->blocks.items[index] : (struct block){0};

    pthread_mutex_unlock(&spool->lock);
    return block;
}

bool spool_put(struct spool *spool, uint64_t offset, const void *bytes, size_t size, struct error *err)
{
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    char packed[LARGEST_PACKED];
    bool ok = true;

    for (size_t at = 0; ok && at < size; at += SPOOL_BLOCK) {
        size_t part = MIN(size - at, SPOOL_BLOCK);
        size_t packed_size =
            packer ? ZSTD_compressCCtx(packer, packed, sizeof packed, (const char *)bytes + at, part, LEVEL) : 0;

        if (!packer || ZSTD_isError(packed_size))
            fatal("out of memory");

        struct block block = {atomic_fetch_add(&spool->file_size, packed_size), (uint32_t)packed_size, (uint32_t)part};

        ok = write_at(spool->fd, packed, packed_size, block.offset) || fail_to_spool(err);
        if (ok)
            set_block(spool, (offset + at) / SPOOL_BLOCK, block);
    }
    ZSTD_freeCCtx(packer);
    return ok;
}

static bool unpack_block(const struct spool *spool, struct block block, char *out)
{
    char packed[LARGEST_PACKED];

    if (pread(spool->fd, packed, block.packed_size, (off_t)block.offset) != (ssize_t)block.packed_size)
        return false;

    size_t size = ZSTD_decompress(out, block.size, packed, block.packed_size);

    if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
        fatal("out of memory");
    return size == block.size;
}

/* A whole block is seldom wanted twice, so it stays out of the cache. */
static bool read_in_block(struct spool *spool, size_t index, size_t from, char *out, size_t size)
{
    struct block block = get_block(spool, index);
    struct cached *cached = &cache[(index + 37 * spool->id) % CACHED_BLOCKS];
    char bytes[SPOOL_BLOCK];

    if (from + size > block.size)
        return false;
    if (size == block.size)
        return unpack_block(spool, block, out);
    pthread_mutex_lock(&cache_lock);
    if (cached->spool != spool->id || cached->index != index) {
        pthread_mutex_unlock(&cache_lock);
        if (!unpack_block(spool, block, bytes))
            return false;
        pthread_mutex_lock(&cache_lock);
        cached->spool = spool->id;
        cached->index = index;
        memcpy(cached->bytes, bytes, block.size);
    }
    memcpy(out, cached->bytes + from, size);
    pthread_mutex_unlock(&cache_lock);
    return true;
}

bool spool_read(struct spool *spool, uint64_t offset, void *out, size_t size)
{
    for (size_t at = 0, part; at < size; at += part) {
        size_t from = (offset + at) % SPOOL_BLOCK;

        part = MIN(size - at, SPOOL_BLOCK - from);
        if (!read_in_block(spool, (offset + at) / SPOOL_BLOCK, from, (char *)out + at, part))
            return false;
    }
    return true;
}
