#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/intern.h"
#include "base/text.h"

enum { SPOOL_CHUNK = 256 * 1024, RECODE_CHUNK = 16 << 10, FINGERPRINT_BYTES = 4096 };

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

/* Copies the input to source->fd, unpacked if it is compressed, and closes it. Stops soon after the most. */
static bool spool(struct source *source, int input, uint64_t most, struct progress *progress, struct error *err)
{
    bool ok = source->fd >= 0 || fail_to_spool(err);
    struct decoder *decoder = decoder_new(input);
    char *bytes = xmalloc(SPOOL_CHUNK);

    for (size_t size = SPOOL_CHUNK; ok && size == SPOOL_CHUNK && source->size <= most;) {
        ok = decoder_read(decoder, bytes, SPOOL_CHUNK, &size, err);
        ok = (write_all(source->fd, bytes, size) || fail_to_spool(err)) && ok &&
             (!is_cancelled(progress) || error_set(err, ERROR_IO, "cancelled"));
        source->size += size;
        progress->total += size;
    }
    source->cut_off = decoder_is_cut_off(decoder) || source->size > most;
    decoder_free(decoder);
    close(input);
    free(bytes);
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

    *source = (struct source){.fd = -1};
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_with_errno(err);
    if (!S_ISREG(status.st_mode) || is_compressed(fd)) {
        source->fd = open_spool();
        return spool(source, fd, UINT64_MAX, progress, err);
    }
    *source = (struct source){.fd = fd, .size = (uint64_t)status.st_size, .modified = status.st_mtim};
    source->fingerprint = fingerprint(source);
    progress->total += source->size;
    return true;
}

bool source_open_start(struct source *source, const char *path, uint64_t most, struct error *err)
{
    struct progress unwatched = {0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    *source = (struct source){.fd = fd};
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_with_errno(err);
    if (is_compressed(fd)) {
        source->fd = memfd_create("xpview", MFD_CLOEXEC);
        /* What came before any damage still tells what the file is. */
        return spool(source, fd, most, &unwatched, err) || source->size;
    }
    source->size = MIN((uint64_t)status.st_size, most);
    source->cut_off = (uint64_t)status.st_size > most;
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
    return spool(source, fd, UINT64_MAX, progress, err);
}

static bool append(struct source *whole, const struct source *part, struct error *err)
{
    for (off_t at = 0; (uint64_t)at < part->size;)
        if (sendfile(whole->fd, part->fd, &at, part->size - (uint64_t)at) <= 0)
            return fail_to_spool(err);
    whole->size += part->size;
    whole->cut_off |= part->cut_off;
    return true;
}

bool source_open_joined(struct source *source, const char *const *paths, size_t count, struct progress *progress,
                        struct error *err)
{
    *source = (struct source){.fd = open_spool()};

    bool ok = source->fd >= 0 || fail_to_spool(err);

    for (size_t i = 0; ok && i < count; i++) {
        struct source part;

        ok = (source_open(&part, paths[i], progress, err) && append(source, &part, err)) ||
             error_prefix(err, base_name(paths[i]));
        source_close(&part);
    }
    return ok;
}

bool source_keep_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err)
{
    *source = (struct source){.fd = open_spool(), .size = size};
    progress->total += size;
    return (source->fd >= 0 && write_all(source->fd, bytes, size)) || fail_to_spool(err);
}

static bool recode(iconv_t recoder, const struct source *wide, struct source *out, struct error *err)
{
    char from[RECODE_CHUNK], to[2 * RECODE_CHUNK];

    for (uint64_t at = 0; at < wide->size && !out->cut_off;) {
        size_t size = MIN(wide->size - at, sizeof from), left = size, room = sizeof to;
        char *next = from, *end = to;

        if (!source_read(wide, at, from, size))
            return error_set(err, ERROR_IO, "cannot be read");
        if (iconv(recoder, &next, &left, &end, &room) == SIZE_MAX && errno == EILSEQ)
            return error_set(err, ERROR_IO, "text in UTF-16 that is damaged at byte %" PRIu64, at + size - left);
        if (!write_all(out->fd, to, sizeof to - room))
            return fail_to_spool(err);
        out->size += sizeof to - room;
        out->cut_off = left == size;
        at += size - left;
    }
    return true;
}

bool source_recode_utf16(struct source *source, struct error *err)
{
    iconv_t recoder = iconv_open("UTF-8", "UTF-16");

    if ((intptr_t)recoder == -1)
        return error_set(err, ERROR_IO, "cannot convert it from UTF-16: %s", strerror(errno));

    struct source narrow = {.fd = open_spool()};
    bool ok = narrow.fd >= 0 ? recode(recoder, source, &narrow, err) : fail_to_spool(err);

    iconv_close(recoder);
    narrow.cut_off |= source->cut_off;
    source_close(source);
    *source = narrow;
    return ok;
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
