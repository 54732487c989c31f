#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/inflow.h"
#include "base/intern.h"
#include "base/text.h"

enum { COPY_CHUNK = 128 << 10, RECODE_CHUNK = 16 << 10, FINGERPRINT_BYTES = 4096 };

static bool fail_with_errno(struct error *err)
{
    return error_set(err, ERROR_IO, "%s", strerror(errno));
}

static bool read_at(int fd, uint64_t offset, char *out, size_t size)
{
    for (size_t at = 0; at < size;) {
        ssize_t got = pread(fd, out + at, size - at, (off_t)(offset + at));

        if (got <= 0)
            return false;
        at += (size_t)got;
    }
    return true;
}

bool source_read_some(const struct source *source, uint64_t offset, void *out, size_t size, size_t *got)
{
    size = offset < source->size ? MIN(size, source->size - offset) : 0;
    if (source->inflow)
        return inflow_read(source->inflow, source->fd, offset, out, size, got);
    *got = size;
    return read_at(source->fd, offset, out, size);
}

bool source_read(const struct source *source, uint64_t offset, void *out, size_t size)
{
    size_t got;

    return source_read_some(source, offset, out, size, &got) && got == size;
}

bool source_explain(const struct source *source, struct error *err)
{
    return (!source->inflow || inflow_check(source->inflow, err)) && error_set(err, ERROR_IO, "cannot be read");
}

static uint64_t fingerprint(const struct source *source)
{
    char ends[2 * FINGERPRINT_BYTES];
    size_t size = MIN(source->file_size, FINGERPRINT_BYTES);

    return read_at(source->fd, 0, ends, size) && read_at(source->fd, source->file_size - size, ends + size, size)
               ? hash_bytes(ends, 2 * size)
               : 0;
}

/* A file that was only touched, or has grown, still has the bytes that we know. */
bool source_is_intact(const struct source *source)
{
    struct stat now;
    bool is_intact =
        !source->fingerprint || (fstat(source->fd, &now) == 0 && (uint64_t)now.st_size >= source->file_size &&
                                 (memcmp(&now.st_mtim, &source->modified, sizeof now.st_mtim) == 0 ||
                                  fingerprint(source) == source->fingerprint));

    if (!is_intact)
        ((struct source *)source)->was_missed = true;
    return is_intact;
}

bool source_check(const struct source *source, const char *name, struct error *err)
{
    if (source->was_missed)
        return error_set(err, ERROR_IO, "%s was cut or overwritten while it was open", name);
    return !source->inflow || inflow_check(source->inflow, err) || error_prefix(err, name);
}

static void let_go_of_file(struct source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
    source->fingerprint = 0;
}

void source_close(struct source *source)
{
    let_go_of_file(source);
    inflow_free(source->inflow);
    source->inflow = NULL;
}

bool source_share(struct source *copy, const struct source *source, struct error *err)
{
    int fd = source->fd >= 0 ? fcntl(source->fd, F_DUPFD_CLOEXEC, 0) : -1;

    if (fd < 0 && source->fd >= 0)
        return fail_with_errno(err);
    *copy = *source;
    copy->fd = fd;
    copy->inflow = source->inflow ? inflow_share(source->inflow) : NULL;
    return true;
}

bool source_open_streaming(struct source *source, const char *path, bool keeps, struct progress *progress,
                           struct error *err)
{
    int fd = equals(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    *source = (struct source){.fd = fd};
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_with_errno(err);
    if (S_ISREG(status.st_mode)) {
        source->size = source->file_size = (uint64_t)status.st_size;
        source->modified = status.st_mtim;
        source->fingerprint = fingerprint(source);
    }
    if (S_ISREG(status.st_mode) && !is_compressed(fd)) {
        progress->total += source->size;
        return true;
    }
    source->size = SIZE_UNKNOWN;
    source->inflow = inflow_open(fd, keeps, progress, err);
    if (keeps || !S_ISREG(status.st_mode))
        let_go_of_file(source);
    return source->inflow;
}

size_t source_look_back(void)
{
    return inflow_look_back();
}

uint64_t source_size(const struct source *source)
{
    return source->size == SIZE_UNKNOWN ? inflow_size(source->inflow) : source->size;
}

bool source_settle(struct source *source, struct error *err)
{
    if (source->size == SIZE_UNKNOWN) {
        inflow_settle(source->inflow);
        source->size = inflow_size(source->inflow);
        source->cut_off = inflow_is_cut_off(source->inflow);
    }
    return !source->inflow || inflow_check(source->inflow, err);
}

bool source_keep(struct source *source, struct error *err)
{
    if (!source->inflow)
        return true;
    inflow_keep(source->inflow, source->fd);
    if (!source_is_intact(source))
        return error_set(err, ERROR_IO, "it was cut or overwritten while it was being read");
    let_go_of_file(source);
    return source_settle(source, err);
}

bool source_salvage(struct source *source)
{
    return source->inflow && inflow_salvage(source->inflow) && source_keep(source, &(struct error){0});
}

bool source_open(struct source *source, const char *path, struct progress *progress, struct error *err)
{
    return source_open_streaming(source, path, true, progress, err) && source_keep(source, err);
}

static bool write_all(int fd, const char *bytes, size_t size, struct error *err)
{
    for (size_t at = 0; at < size;) {
        ssize_t written = write(fd, bytes + at, size - at);

        if (written < 0)
            return fail_with_errno(err);
        at += (size_t)written;
    }
    return true;
}

/* Replaces the source's file by one in memory. Stops soon after the most. */
static bool unpack_in_memory(struct source *source, uint64_t most, struct error *err)
{
    int unpacked = memfd_create("xpview", MFD_CLOEXEC);
    bool ok = unpacked >= 0 || fail_with_errno(err);
    struct decoder *decoder = decoder_new(source->fd);
    char *bytes = xmalloc(COPY_CHUNK);

    for (size_t size = COPY_CHUNK; ok && size == COPY_CHUNK && source->size <= most; source->size += size) {
        ok = decoder_read(decoder, bytes, COPY_CHUNK, &size, err);
        ok = write_all(unpacked, bytes, size, err) && ok;
    }
    source->cut_off = decoder_is_cut_off(decoder) || source->size > most;
    decoder_free(decoder);
    free(bytes);
    close(source->fd);
    source->fd = unpacked;
    return ok;
}

bool source_open_start(struct source *source, const char *path, uint64_t most, struct error *err)
{
    struct stat status;

    *source = (struct source){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return fail_with_errno(err);
    /* What came before any damage still tells what the file is. */
    if (is_compressed(source->fd))
        return unpack_in_memory(source, most, err) || source->size;
    source->size = MIN((uint64_t)status.st_size, most);
    source->cut_off = (uint64_t)status.st_size > most;
    return true;
}

bool source_open_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err)
{
    *source = (struct source){.fd = memfd_create("xpview", MFD_CLOEXEC)};

    bool ok = (source->fd >= 0 || fail_with_errno(err)) && write_all(source->fd, bytes, size, err) &&
              (lseek(source->fd, 0, SEEK_SET) == 0 || fail_with_errno(err)) &&
              unpack_in_memory(source, UINT64_MAX, err);

    progress->total += source->size;
    return ok;
}

bool source_start_made(struct source *source, struct error *err)
{
    *source = (struct source){.fd = -1, .inflow = inflow_start(err)};
    return source->inflow;
}

bool source_append(struct source *source, const void *bytes, size_t size, struct error *err)
{
    source->size += size;
    return inflow_append(source->inflow, bytes, size, err);
}

bool source_finish(struct source *source, struct error *err)
{
    return inflow_finish(source->inflow, err);
}

bool source_keep_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err)
{
    progress->total += size;
    return source_start_made(source, err) && source_append(source, bytes, size, err) && source_finish(source, err);
}

static bool append_file(struct source *whole, const char *path, struct progress *progress, struct error *err)
{
    struct source part;
    char *bytes = xmalloc(COPY_CHUNK);
    bool ok = source_open_streaming(&part, path, false, progress, err);

    for (size_t at = 0, size = COPY_CHUNK; ok && size == COPY_CHUNK; at += size)
        ok = (source_read_some(&part, at, bytes, COPY_CHUNK, &size) || source_explain(&part, err)) &&
             source_append(whole, bytes, size, err);
    ok = ok && source_settle(&part, err);
    whole->cut_off |= part.cut_off;
    source_close(&part);
    free(bytes);
    return ok;
}

bool source_open_joined(struct source *source, const char *const *paths, size_t count, struct progress *progress,
                        struct error *err)
{
    bool ok = source_start_made(source, err);

    for (size_t i = 0; ok && i < count; i++)
        ok = append_file(source, paths[i], progress, err) || error_prefix(err, base_name(paths[i]));
    return ok && source_finish(source, err);
}

static bool recode(iconv_t recoder, const struct source *wide, struct source *out, struct error *err)
{
    char from[RECODE_CHUNK], to[2 * RECODE_CHUNK];

    for (uint64_t at = 0; !out->cut_off;) {
        size_t size, room = sizeof to;
        char *next = from, *end = to;

        if (!source_read_some(wide, at, from, sizeof from, &size))
            return source_explain(wide, err);
        if (!size)
            break;

        size_t left = size;

        if (iconv(recoder, &next, &left, &end, &room) == SIZE_MAX && errno == EILSEQ)
            return error_set(err, ERROR_IO, "text in UTF-16 that is damaged at byte %" PRIu64, at + size - left);
        if (!source_append(out, to, sizeof to - room, err))
            return false;
        out->cut_off = left == size;
        at += size - left;
    }
    return true;
}

bool source_recode_utf16(struct source *source, struct error *err)
{
    iconv_t recoder = iconv_open("UTF-8", "UTF-16");
    struct source narrow;

    if ((intptr_t)recoder == -1)
        return error_set(err, ERROR_IO, "cannot convert it from UTF-16: %s", strerror(errno));

    bool ok = source_start_made(&narrow, err) && recode(recoder, source, &narrow, err) && source_settle(source, err) &&
              source_finish(&narrow, err);

    iconv_close(recoder);
    narrow.cut_off |= source->cut_off;
    source_close(source);
    *source = narrow;
    return ok;
}
