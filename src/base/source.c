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
#include "base/text.h"

enum { SPOOL_CHUNK = 256 * 1024 };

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

/* Copies the input to source->fd and closes it. zlib passes through what is not gzipped. */
static bool spool(struct source *source, int input, struct progress *progress, struct error *err)
{
    gzFile stream = gzdopen(input, "rb");
    char *chunk = xcalloc(SPOOL_CHUNK, 1);
    bool ok = source->fd >= 0 || fail_to_spool(err);
    int status = Z_OK;

    if (!stream)
        fatal("out of memory");
    gzbuffer(stream, SPOOL_CHUNK / 2);
    while (ok) {
        int size = gzread(stream, chunk, SPOOL_CHUNK);

        if (size <= 0)
            break;
        if (is_cancelled(progress))
            ok = error_set(err, ERROR_IO, "cancelled");
        else if (!write_all(source->fd, chunk, (size_t)size))
            ok = fail_to_spool(err);
        source->size += (uint64_t)size;
        progress->total += (uint64_t)size;
    }
    gzerror(stream, &status);
    if (ok && status == Z_ERRNO)
        ok = fail_with_errno(err);
    else if (ok && status != Z_OK && status != Z_BUF_ERROR)
        ok = error_set(err, ERROR_IO, "the gzip data is damaged");
    source->cut_off = status == Z_BUF_ERROR;
    source->gzipped = ok && !gzdirect(stream);
    gzclose(stream);
    free(chunk);
    return ok;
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
    *source = (struct source){.fd = fd, .size = (uint64_t)status.st_size};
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
