/* source.h - a file's bytes, read with pread so that they stay out of our memory and a file that shrinks is an
 * ordinary error. A pipe or a compressed file is first spooled to an unlinked file in $TMPDIR. */
#ifndef SOURCE_H
#define SOURCE_H
#include <time.h>

#include "base/decoder.h"
#include "base/job.h"

struct source {
    int fd;
    uint64_t size;
    bool cut_off; /* its compressed stream ends early, or only its start was asked for */
    struct timespec modified;
    uint64_t fingerprint; /* 0 for a spooled one, which nobody else can change */
    atomic_bool was_missed;
};

/* "-" is standard input. Errors name the cause, not the file. */
bool source_open(struct source *source, const char *path, struct progress *progress, struct error *err);
/* For a look at a regular file: no more than so many of its bytes, unpacked in memory if need be. */
bool source_open_start(struct source *source, const char *path, uint64_t most, struct error *err);
bool source_open_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err);
/* Spools the files one after another, each unpacked. */
bool source_open_joined(struct source *source, const char *const *paths, size_t count, struct progress *progress,
                        struct error *err);
/* Spools bytes that a reader made, so that they need not stay in memory. */
bool source_keep_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err);

/* Replaces text that starts with UTF-16's byte order mark by its UTF-8. */
bool source_recode_utf16(struct source *source, struct error *err);

/* False unless all the bytes could be read. Safe on any thread. */
bool source_read(const struct source *source, uint64_t offset, void *out, size_t size);

/* Ask before reading a source again after its load. False if the file has been cut or overwritten since; results may
 * then lack something, so this also sets was_missed. */
bool source_is_intact(const struct source *source);
void source_close(struct source *source);
#endif
