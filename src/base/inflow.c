#include "base/inflow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/decoder.h"
#include "base/spool.h"

enum { PIECE = 8 * SPOOL_BLOCK, LOOK_BACK_PER_THREAD = 8 * PIECE };

struct piece {
    uint64_t until; /* it holds the bytes before this offset, from the last multiple of PIECE; 0 if none */
    int users;      /* threads that copy or pack it */
    char *bytes;
};

/* The lock guards all of it, and is let go while a piece is unpacked, packed or copied. */
struct inflow {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_int shares;
    struct error failure;
    struct error damage; /* which ends the bytes at the last sound one, and is a failure until that is accepted */
    bool is_salvaged;

    struct decoder *decoder; /* NULL once the bytes have ended */
    int fd;
    bool is_decoding, is_cut_off;
    uint64_t decoded;
    struct piece *ring;
    size_t ring_size;
    struct spool *spool; /* if there is one, it has all that has left the ring */

    struct progress *progress; /* or NULL */
    uint64_t file_size;        /* 0 for a pipe */
    uint64_t announced;        /* our part of the progress's total */
};

size_t inflow_look_back(void)
{
    return (parallel_threads() + 1) * LOOK_BACK_PER_THREAD;
}

static void fail(struct inflow *in, const struct error *err)
{
    if (!in->failure.kind)
        in->failure = *err;
}

static bool has_more(const struct inflow *in)
{
    return in->decoder && !in->failure.kind;
}

static struct piece *piece_at(const struct inflow *in, uint64_t offset)
{
    return &in->ring[offset / PIECE % in->ring_size];
}

static void forget(struct piece *piece)
{
    free(piece->bytes);
    *piece = (struct piece){0};
}

static void stop_decoder(struct inflow *in)
{
    if (in->decoder)
        close(in->fd);
    decoder_free(in->decoder);
    in->decoder = NULL;
}

static void start_decoder(struct inflow *in, int fd)
{
    stop_decoder(in);
    in->decoded = 0;
    in->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (in->fd >= 0)
        in->decoder = decoder_new(in->fd);
    if (in->fd < 0 || (in->file_size && lseek(fd, 0, SEEK_SET) != 0))
        error_set(&in->failure, ERROR_IO, "%s", strerror(errno));
}

/* Until a file ends, its size is guessed from the part that has been unpacked. */
static void announce(struct inflow *in)
{
    uint64_t taken = in->decoder ? decoder_taken(in->decoder) : 0, size = in->decoded;

    if (in->decoder && in->spool)
        size = MAX(size, in->announced);
    else if (taken && taken < in->file_size)
        size = (uint64_t)((double)size / (double)taken * (double)in->file_size);
    in->progress->total += size - in->announced;
    in->announced = size;
    if (is_cancelled(in->progress) && !in->failure.kind)
        error_set(&in->failure, ERROR_IO, "cancelled");
}

static void pack(struct inflow *in, struct piece *piece, uint64_t from)
{
    struct spool *spool = in->spool;
    size_t size = piece->until - from;
    struct error err;

    piece->users++;
    pthread_mutex_unlock(&in->lock);

    bool ok = spool_put(spool, from, piece->bytes, size, &err);

    pthread_mutex_lock(&in->lock);
    if (!ok)
        fail(in, &err);
    piece->users--;
    pthread_cond_broadcast(&in->changed);
}

/* Unpacks the next piece and returns it; or waits for whatever is in the way, and returns NULL. */
static struct piece *advance(struct inflow *in)
{
    uint64_t from = in->decoded;
    struct piece *piece = piece_at(in, from);
    struct error err;
    size_t size;

    if (in->is_decoding || piece->users) {
        pthread_cond_wait(&in->changed, &in->lock);
        return NULL;
    }
    *piece = (struct piece){.bytes = piece->bytes ? piece->bytes : xmalloc(PIECE)};
    in->is_decoding = true;
    pthread_mutex_unlock(&in->lock);

    bool ok = decoder_read(in->decoder, piece->bytes, PIECE, &size, &err);
    uint64_t sound = decoder_sound_size(in->decoder);

    pthread_mutex_lock(&in->lock);
    in->is_decoding = false;
    piece->until = from + size;
    in->decoded = sound ? sound : piece->until;
    in->is_cut_off = sound || decoder_is_cut_off(in->decoder);
    if (sound)
        in->damage = err;
    else if (!ok)
        fail(in, &err);
    if (!ok || size < PIECE)
        stop_decoder(in);
    if (in->progress)
        announce(in);
    pthread_cond_broadcast(&in->changed);
    if (in->spool && !in->failure.kind)
        pack(in, piece, from);
    return piece;
}

/* From the first byte again. */
static void start_spool(struct inflow *in, int fd)
{
    while (in->is_decoding)
        pthread_cond_wait(&in->changed, &in->lock);
    if (in->spool || in->failure.kind)
        return;
    in->spool = spool_new(&in->failure);
    if (in->spool)
        start_decoder(in, fd);
}

static struct inflow *new_inflow(void)
{
    struct inflow *in = xmalloc(sizeof *in);

    *in = (struct inflow){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .shares = 1};
    in->ring_size = inflow_look_back() / PIECE + 1;
    in->ring = xcalloc(in->ring_size, sizeof *in->ring);
    return in;
}

static struct inflow *unless_failed(struct inflow *inflow, struct error *err)
{
    if (inflow_check(inflow, err))
        return inflow;
    inflow_free(inflow);
    return NULL;
}

struct inflow *inflow_open(int fd, bool keeps, struct progress *progress, struct error *err)
{
    struct inflow *inflow = new_inflow();
    struct stat status;

    inflow->progress = progress;
    inflow->file_size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    if (inflow->file_size && !keeps)
        start_decoder(inflow, fd);
    else
        start_spool(inflow, fd);
    return unless_failed(inflow, err);
}

struct inflow *inflow_start(struct error *err)
{
    struct inflow *inflow = new_inflow();

    inflow->spool = spool_new(&inflow->failure);
    inflow->ring->bytes = xmalloc(PIECE);
    return unless_failed(inflow, err);
}

bool inflow_append(struct inflow *inflow, const void *bytes, size_t size, struct error *err)
{
    for (size_t at = 0, part; at < size; at += part) {
        size_t held = inflow->decoded % PIECE;

        part = MIN(size - at, PIECE - held);
        memcpy(inflow->ring->bytes + held, (const char *)bytes + at, part);
        inflow->decoded += part;
        if (held + part == PIECE && !spool_put(inflow->spool, inflow->decoded - PIECE, inflow->ring->bytes, PIECE, err))
            return false;
    }
    return true;
}

bool inflow_finish(struct inflow *inflow, struct error *err)
{
    size_t held = inflow->decoded % PIECE;
    bool ok = spool_put(inflow->spool, inflow->decoded - held, inflow->ring->bytes, held, err);

    forget(inflow->ring);
    return ok;
}

struct inflow *inflow_share(struct inflow *inflow)
{
    inflow->shares++;
    return inflow;
}

void inflow_free(struct inflow *inflow)
{
    if (!inflow || --inflow->shares)
        return;
    stop_decoder(inflow);
    for (size_t i = 0; i < inflow->ring_size; i++)
        forget(&inflow->ring[i]);
    free(inflow->ring);
    spool_free(inflow->spool);
    free(inflow);
}

static bool holds(const struct piece *piece, uint64_t offset)
{
    return offset < piece->until && offset / PIECE == (piece->until - 1) / PIECE;
}

/* Within one piece, of bytes that have been unpacked and not forgotten. */
static bool copy_out(struct inflow *in, uint64_t offset, char *out, size_t size)
{
    struct piece *piece = piece_at(in, offset);
    bool is_held = holds(piece, offset), ok = true;

    piece->users += is_held;
    pthread_mutex_unlock(&in->lock);
    if (is_held)
        memcpy(out, piece->bytes + offset % PIECE, size);
    else
        ok = spool_read(in->spool, offset, out, size);
    pthread_mutex_lock(&in->lock);
    if (is_held && !--piece->users)
        pthread_cond_broadcast(&in->changed);
    return ok;
}

bool inflow_read(struct inflow *inflow, int fd, uint64_t offset, void *out, size_t size, size_t *got)
{
    bool ok = true;

    pthread_mutex_lock(&inflow->lock);
    for (*got = 0; ok && !inflow->failure.kind && *got < size && (offset < inflow->decoded || has_more(inflow));) {
        if (offset >= inflow->decoded) {
            advance(inflow);
        } else if (inflow->spool || holds(piece_at(inflow, offset), offset)) {
            size_t part = MIN(size - *got, MIN(inflow->decoded - offset, PIECE - offset % PIECE));

            ok = copy_out(inflow, offset, (char *)out + *got, part);
            offset += part;
            *got += part;
        } else {
            pthread_mutex_unlock(&inflow->lock);
            inflow_keep(inflow, fd);
            pthread_mutex_lock(&inflow->lock);
        }
    }
    ok = ok && !inflow->failure.kind;
    pthread_mutex_unlock(&inflow->lock);
    return ok;
}

uint64_t inflow_size(struct inflow *inflow)
{
    pthread_mutex_lock(&inflow->lock);
    while (has_more(inflow))
        advance(inflow);

    uint64_t size = inflow->decoded;

    pthread_mutex_unlock(&inflow->lock);
    return size;
}

/* Nobody waits for these pieces, so each makes room for the next. */
static void drain(void *inflow, size_t thread)
{
    struct inflow *in = inflow;

    pthread_mutex_lock(&in->lock);
    while (has_more(in)) {
        struct piece *piece = advance(in);

        if (piece && !piece->users)
            forget(piece);
    }
    pthread_mutex_unlock(&in->lock);
}

void inflow_settle(struct inflow *inflow)
{
    drain(inflow, 0);
    pthread_mutex_lock(&inflow->lock);
    for (struct piece *piece = inflow->ring; piece < inflow->ring + inflow->ring_size; piece++) {
        while (piece->users || inflow->is_decoding)
            pthread_cond_wait(&inflow->changed, &inflow->lock);
        forget(piece);
    }
    inflow->progress = NULL;
    pthread_mutex_unlock(&inflow->lock);
}

void inflow_keep(struct inflow *inflow, int fd)
{
    pthread_mutex_lock(&inflow->lock);
    start_spool(inflow, fd);
    if (has_more(inflow))
        advance(inflow);

    size_t threads = has_more(inflow) ? parallel_threads() : 0;

    pthread_mutex_unlock(&inflow->lock);
    parallel_for(threads, drain, inflow);
    inflow_settle(inflow);
}

bool inflow_check(struct inflow *inflow, struct error *err)
{
    pthread_mutex_lock(&inflow->lock);

    bool ok = !inflow->failure.kind && (!inflow->damage.kind || inflow->is_salvaged);

    if (!ok)
        *err = inflow->failure.kind ? inflow->failure : inflow->damage;
    pthread_mutex_unlock(&inflow->lock);
    return ok;
}

bool inflow_salvage(struct inflow *inflow)
{
    inflow->is_salvaged = inflow->damage.kind;
    return inflow->is_salvaged;
}

bool inflow_is_cut_off(struct inflow *inflow)
{
    return inflow->is_cut_off;
}
