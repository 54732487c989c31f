#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/intern.h"
#include "base/limits.h"
#include "base/text.h"

enum { SPOOL_CHUNK = 256 * 1024, FREE_EXPANSION = 64 << 20, FINGERPRINT_BYTES = 4096 };

static bool fail_with_errno(struct error *err)
{
    return error_set(err, ERROR_IO, "%s", strerror(errno));
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        ssize_t written = write(fd, bytes + at, size - at);

        if (written < 0)
            return false;
        at += (size_t)written;
    }
    return true;
}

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

static int open_spool(void)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/xpview-XXXXXX", spool_directory());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

struct spooler {
    z_stream zlib;
    int input;
    uint64_t taken;
    uint8_t packed[SPOOL_CHUNK], plain[SPOOL_CHUNK];
};

/* Has two bytes waiting unless the input ends first. False if it cannot be read. */
static bool take_input(struct spooler *in)
{
    while (in->zlib.avail_in < 2) {
        in->packed[0] = in->zlib.avail_in ? *in->zlib.next_in : 0;
        in->zlib.next_in = in->packed;

        ssize_t got = read(in->input, in->packed + in->zlib.avail_in, SPOOL_CHUNK - 1);

        if (got <= 0)
            return got == 0;
        in->zlib.avail_in += (uInt)got;
        in->taken += (uint64_t)got;
    }
    return true;
}

static bool starts_gzip(const z_stream *zlib)
{
    return zlib->avail_in >= 2 && memcmp(zlib->next_in, "\x1f\x8b", 2) == 0;
}

static bool keep(struct source *source, const uint8_t *bytes, size_t size, struct progress *progress, struct error *err)
{
    source->size += size;
    progress->total += size;
    if (is_cancelled(progress))
        return error_set(err, ERROR_IO, "cancelled");
    return write_all(source->fd, (const char *)bytes, size) || fail_to_spool(err);
}

/* gzread() would be shorter, but cannot tell how much of a pipe it has taken. */
static bool unpack_member(struct source *source, struct spooler *in, struct progress *progress, struct error *err)
{
    int status = inflateReset(&in->zlib);

    while (status == Z_OK) {
        if (!take_input(in))
            return fail_with_errno(err);
        in->zlib.next_out = in->plain;
        in->zlib.avail_out = SPOOL_CHUNK;
        status = inflate(&in->zlib, Z_NO_FLUSH);
        if (!keep(source, in->plain, SPOOL_CHUNK - in->zlib.avail_out, progress, err) ||
            (source->size > FREE_EXPANSION &&
             !limit_check(LIMIT_EXPANSION, source->size / (in->taken - in->zlib.avail_in), err)))
            return false;
    }
    if (status == Z_MEM_ERROR)
        fatal("out of memory");
    source->cut_off = status == Z_BUF_ERROR;
    return status == Z_STREAM_END || source->cut_off || error_set(err, ERROR_IO, "the gzip data is damaged");
}

/* Copies the input to source->fd, unpacked if it is gzipped, and closes it. */
static bool spool(struct source *source, int input, struct progress *progress, struct error *err)
{
    bool ok = source->fd >= 0 || fail_to_spool(err);
    struct spooler *in = xcalloc(1, sizeof *in);

    in->input = input;
    if (inflateInit2(&in->zlib, 16 + MAX_WBITS) != Z_OK)
        fatal("out of memory");
    ok = ok && (take_input(in) || fail_with_errno(err));
    source->gzipped = starts_gzip(&in->zlib);
    while (ok && !source->cut_off && (source->gzipped ? starts_gzip(&in->zlib) : in->zlib.avail_in > 0)) {
        ok = source->gzipped ? unpack_member(source, in, progress, err)
                             : keep(source, in->zlib.next_in, in->zlib.avail_in, progress, err);
        in->zlib.avail_in *= source->gzipped;
        ok = ok && (take_input(in) || fail_with_errno(err));
    }
    inflateEnd(&in->zlib);
    close(input);
    free(in);
    return ok;
}

static uint64_t fingerprint(const struct source *source)
{
    char ends[2 * FINGERPRINT_BYTES];
    size_t size = MIN(source->size, FINGERPRINT_BYTES);

    return source_read(source, 0, ends, size) && source_read(source, source->size - size, ends + size, size)
               ? hash_bytes(ends, 2 * size)
               : 0;
}

/* A file that was only touched, or has grown, still has the bytes that we know. */
bool source_is_intact(const struct source *source)
{
    struct stat now;
    bool is_intact = !source->fingerprint || (fstat(source->fd, &now) == 0 && (uint64_t)now.st_size >= source->size &&
                                              (memcmp(&now.st_mtim, &source->modified, sizeof now.st_mtim) == 0 ||
                                               fingerprint(source) == source->fingerprint));

    if (!is_intact)
        ((struct source *)source)->was_missed = true;
    return is_intact;
}

bool source_open(struct source *source, const char *path, struct progress *progress, struct error *err)
{
    int fd = equals(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    char magic[2];

    *source = (struct source){.fd = -1};
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_with_errno(err);
    if (!S_ISREG(status.st_mode) || (pread(fd, magic, 2, 0) == 2 && memcmp(magic, "\x1f\x8b", 2) == 0)) {
        source->fd = open_spool();
        return spool(source, fd, progress, err);
    }
    *source = (struct source){.fd = fd, .size = (uint64_t)status.st_size, .modified = status.st_mtim};
    source->fingerprint = fingerprint(source);
    progress->total += source->size;
    return true;
}

bool source_open_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err)
{
    int fd = memfd_create("xpview", MFD_CLOEXEC);

    *source = (struct source){.fd = -1};
    if (fd < 0 || !write_all(fd, bytes, size) || lseek(fd, 0, SEEK_SET) != 0)
        return fail_with_errno(err);
    source->fd = memfd_create("xpview", MFD_CLOEXEC);
    return spool(source, fd, progress, err);
}

bool source_keep_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err)
{
    *source = (struct source){.fd = open_spool(), .size = size};
    progress->total += size;
    return (source->fd >= 0 && write_all(source->fd, bytes, size)) || fail_to_spool(err);
}

bool source_read(const struct source *source, uint64_t offset, void *out, size_t size)
{
    for (size_t at = 0; at < size;) {
        ssize_t got = pread(source->fd, (char *)out + at, size - at, (off_t)(offset + at));

        if (got <= 0)
            return false;
        at += (size_t)got;
    }
    return true;
}

void source_close(struct source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
}
