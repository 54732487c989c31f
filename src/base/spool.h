/* spool.h - bytes in an unlinked file in $TMPDIR, packed block by block so that any of them can be read again. A read
 * unpacks the blocks that it touches, and the latest few MiB of all spools are cached. Safe on any thread. */
#ifndef SPOOL_H
#define SPOOL_H
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* The sizes of pieces, chunks and windows follow from this, so that a fuzzer's short inputs cross them all. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { SPOOL_BLOCK = 64 };
#else
enum { SPOOL_BLOCK = 32 << 10 };
#endif

struct spool;

/* NULL with err set. */
struct spool *spool_new(struct error *err);
void spool_free(struct spool *spool);

/* In any order. The offset is a multiple of SPOOL_BLOCK, and so is the size of all but the last bytes. */
bool spool_put(struct spool *spool, uint64_t offset, const void *bytes, size_t size, struct error *err);
/* False unless all the bytes have been put, and could be read. */
bool spool_read(struct spool *spool, uint64_t offset, void *out, size_t size);
#endif
