/* source.h - a file's bytes, read with pread so that they stay out of our memory and a file that shrinks is an
 * ordinary error. Those of a pipe or a compressed file, and those that a reader makes, are in a spool (spool.h). */
#ifndef SOURCE_H
#define SOURCE_H
#include <time.h>

#include "base/decoder.h"
#include "base/job.h"

#define SIZE_UNKNOWN UINT64_MAX

/* Whatever a function that opens one returns, close it. */
struct source {
    uint64_t size; /* SIZE_UNKNOWN while it streams */
    bool cut_off;  /* its compressed stream ends early, or only its start was asked for */

    int fd;                          /* -1 if the file is not needed again */
    struct inflow *inflow;           /* NULL if the file has the bytes as they are */
    uint64_t file_size, fingerprint; /* 0 if nobody else can change the bytes */
    struct timespec modified;
    atomic_bool was_missed;
};

/* "-" is standard input. Errors name the cause, not the file. */
bool source_open(struct source *source, const char *path, struct progress *progress, struct error *err);
/* For a look at a regular file: no more than so many of its bytes, unpacked in memory if need be. */
bool source_open_start(struct source *source, const char *path, uint64_t most, struct error *err);
bool source_open_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err);
/* The files one after another, each unpacked. */
bool source_open_joined(struct source *source, const char *const *paths, size_t count, struct progress *progress,
                        struct error *err);
/* The same bytes, for another owner. */
bool source_share(struct source *copy, const struct source *source, struct error *err);
void source_close(struct source *source);

static inline bool source_is_open(const struct source *source)
{
    return source->fd >= 0 || source->inflow;
}

/* For bytes that a reader makes, so that they need not stay in memory. They can be read once they are finished. */
bool source_start_made(struct source *source, struct error *err);
bool source_append(struct source *source, const void *bytes, size_t size, struct error *err);
bool source_finish(struct source *source, struct error *err);
/* All three at once. */
bool source_keep_bytes(struct source *source, const void *bytes, size_t size, struct progress *progress,
                       struct error *err);

/* A pipe or a compressed file is then unpacked only as it is read, and its size and cut_off are not known yet. Any
 * read is allowed. Unless the bytes are kept, as a pipe's always are, the first that goes back further than
 * source_look_back() has the file unpacked again. */
bool source_open_streaming(struct source *source, const char *path, bool keeps, struct progress *progress,
                           struct error *err);
size_t source_look_back(void);
/* Goes on to the end if need be. Safe on any thread. */
uint64_t source_size(const struct source *source);
/* Ends the streaming. False if the bytes were damaged anywhere. */
bool source_settle(struct source *source, struct error *err);
/* The same, and makes any later read cheap. */
bool source_keep(struct source *source, struct error *err);
/* After either has failed: makes do with the sound bytes before the damage, as if the file were cut off there. False if
 * there are none. Whatever was read before is void. */
bool source_salvage(struct source *source);

/* Replaces text that starts with UTF-16's byte order mark by its UTF-8. */
bool source_recode_utf16(struct source *source, struct error *err);

/* False unless all the bytes could be read. Safe on any thread. */
bool source_read(const struct source *source, uint64_t offset, void *out, size_t size);
/* The same, but the bytes may end first. */
bool source_read_some(const struct source *source, uint64_t offset, void *out, size_t size, size_t *got);
/* Says why a read failed. Returns false. */
bool source_explain(const struct source *source, struct error *err);

/* Ask before reading a source again after its load. False if the file has been cut or overwritten since; results may
 * then lack something, so this also sets was_missed. */
bool source_is_intact(const struct source *source);
/* False if anything was missed since the load. The error has the name. */
bool source_check(const struct source *source, const char *name, struct error *err);
#endif
