#include "base/decoder.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/alloc.h"
#include "base/limits.h"

enum { INPUT_CHUNK = 128 << 10, FREE_EXPANSION = 64 << 20, LONGEST_MAGIC = 4, LARGEST_STEP = 1 << 20, FEW_ZEROS = 32 };

struct output {
    uint8_t *next;
    size_t room;
};

struct gzip_member {
    struct inflate_state state;
    struct isal_gzip_header header;
    bool is_past_header;
};

struct decoder {
    int fd;
    const struct codec *codec; /* of the member or frame that is being read; NULL between two */
    bool has_started, has_ended, is_cut_off, is_damaged, input_has_ended;
    uint64_t read, given;
    uint64_t sound;               /* of the bytes given, those that no later damage puts in doubt */
    uint64_t zeros, before_zeros; /* the run of them that the input has come to, and the bytes given before it */
    struct gzip_member *gzip;
    ZSTD_DStream *zstd;
    uint8_t *next; /* the bytes that wait in the input */
    size_t waiting;
    uint8_t input[INPUT_CHUNK];
};

static bool fail_damaged(struct decoder *in, const char *tool, struct error *err)
{
    in->is_damaged = true;
    return error_set(err, ERROR_IO, "the %s data is damaged; for what still unpacks, use: %s -dc FILE | xpview -", tool,
                     tool);
}

static bool copy_plain(struct decoder *in, struct output *out, struct error *err)
{
    size_t size = MIN(in->waiting, out->room);

    memcpy(out->next, in->next, size);
    *out = (struct output){out->next + size, out->room - size};
    in->next += size;
    in->waiting -= size;
    in->codec = size ? in->codec : NULL;
    return true;
}

static void start_gzip(struct decoder *in)
{
    in->gzip = in->gzip ? in->gzip : xcalloc(1, sizeof *in->gzip);
    in->gzip->is_past_header = false;
    isal_gzip_header_init(&in->gzip->header);
    isal_inflate_init(&in->gzip->state);
    in->gzip->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
}

/* isal_inflate() could read the header too, but forgets its flags if it comes in two pieces. */
static bool unpack_gzip(struct decoder *in, struct output *out, struct error *err)
{
    struct inflate_state *state = &in->gzip->state;

    state->next_in = in->next;
    state->avail_in = (uint32_t)in->waiting;
    state->next_out = out->next;
    state->avail_out = (uint32_t)out->room;

    int status = in->gzip->is_past_header ? isal_inflate(state) : isal_read_gzip_header(state, &in->gzip->header);

    in->gzip->is_past_header |= status == ISAL_DECOMP_OK;
    in->next = state->next_in;
    in->waiting = state->avail_in;
    *out = (struct output){state->next_out, state->avail_out};
    in->codec = state->block_state == ISAL_BLOCK_FINISH ? NULL : in->codec;
    return status == ISAL_DECOMP_OK || status == ISAL_END_INPUT || fail_damaged(in, "gzip", err);
}

static void start_zstd(struct decoder *in)
{
    in->zstd = in->zstd ? in->zstd : ZSTD_createDStream();
    if (!in->zstd)
        fatal("out of memory");
}

static bool unpack_zstd(struct decoder *in, struct output *out, struct error *err)
{
    ZSTD_inBuffer from = {in->next, in->waiting, 0};
    ZSTD_outBuffer to = {out->next, out->room, 0};
    size_t status = ZSTD_decompressStream(in->zstd, &to, &from);

    in->next += from.pos;
    in->waiting -= from.pos;
    *out = (struct output){out->next + to.pos, out->room - to.pos};
    in->codec = status ? in->codec : NULL;
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_no_error:
        return true;
    case ZSTD_error_memory_allocation:
        fatal("out of memory");
    case ZSTD_error_frameParameter_windowTooLarge:
        return error_set(err, ERROR_IO, "zstd with a window of over 128 MiB; use: zstd -dc --long=31 FILE | xpview -");
    case ZSTD_error_dictionary_wrong:
        return error_set(err, ERROR_IO, "zstd that needs a dictionary; use: zstd -dc -D DICTIONARY FILE | xpview -");
    default:
        return fail_damaged(in, "zstd", err);
    }
}

struct codec {
    const char *tool, *suffix, *magic;
    uint8_t free_bits; /* of the magic's first byte */
    void (*start)(struct decoder *in);
    /* Goes as far as the input and the room let it. At the end of a member or frame, it takes itself off the decoder.
     */
    bool (*unpack)(struct decoder *in, struct output *out, struct error *err);
};

static const struct codec plain = {.unpack = copy_plain};
static const struct codec codecs[] = {
    {"gzip", ".gz", "\x1f\x8b", 0, start_gzip, unpack_gzip},
    {"zstd", ".zst", "\x28\xb5\x2f\xfd", 0, start_zstd, unpack_zstd},
    /* A skippable frame, with which pzstd starts. */
    {"zstd", ".zstd", "\x50\x2a\x4d\x18", 0x0f, start_zstd, unpack_zstd},
};

/* Of bytes that agree with its magic as far as they go, and go at least so far. */
static const struct codec *codec_for(const uint8_t *bytes, size_t size, size_t at_least)
{
    for (const struct codec *it = codecs; size && it < codecs + COUNT(codecs); it++) {
        size_t compared = MIN(size, strlen(it->magic));

        if (compared >= MIN(at_least, strlen(it->magic)) && (bytes[0] & ~it->free_bits) == (uint8_t)it->magic[0] &&
            memcmp(bytes + 1, it->magic + 1, compared - 1) == 0)
            return it;
    }
    return NULL;
}

size_t length_less_compression(const char *name)
{
    const char *suffix = strrchr(name, '.');

    for (size_t i = 0; suffix && i < COUNT(codecs); i++)
        if (strcasecmp(suffix, codecs[i].suffix) == 0)
            return (size_t)(suffix - name);
    return strlen(name);
}

bool is_compressed(int fd)
{
    uint8_t magic[LONGEST_MAGIC];
    ssize_t got = pread(fd, magic, sizeof magic, 0);

    return got > 0 && codec_for(magic, (size_t)got, LONGEST_MAGIC);
}

/* Has enough bytes waiting for any magic, unless the input ends first. */
static bool take_input(struct decoder *in, struct error *err)
{
    while (in->waiting < LONGEST_MAGIC && !in->input_has_ended) {
        in->next = memmove(in->input, in->next, in->waiting);

        ssize_t got = read(in->fd, in->input + in->waiting, INPUT_CHUNK - in->waiting);

        if (got < 0)
            return error_set(err, ERROR_IO, "%s", strerror(errno));
        in->input_has_ended = !got;
        in->waiting += (size_t)got;
        in->read += (uint64_t)got;
    }
    return true;
}

/* What follows the last member or frame is padding, as to gzip. */
static void start_next(struct decoder *in)
{
    in->codec = codec_for(in->next, in->waiting, in->has_started ? 1 : LONGEST_MAGIC);
    if (in->codec)
        in->codec->start(in);
    else if (!in->has_started)
        in->codec = &plain;
    in->has_started = true;
    in->has_ended = !in->codec;
}

/* A crash or an unfinished download leaves zeros in place of a file's rest, and those inflate to repeats of what came
 * before. So any at the input's end are unpacked apart, to know where their bytes begin. */
static bool unpack_up_to_zeros(struct decoder *in, struct output *out, struct error *err)
{
    size_t waiting = in->waiting, room = out->room, others = waiting;

    while (others && !in->next[others - 1])
        others--;
    /* A few at first, since zstd does not count the input of a call that fails. */
    in->waiting = others ? others : in->zeros ? waiting : MIN(waiting, FEW_ZEROS + 1);

    size_t held_back = waiting - in->waiting;
    bool ok = in->codec->unpack(in, out, err);

    in->waiting += held_back;
    in->given += room - out->room;
    in->zeros = others ? 0 : in->zeros + waiting - in->waiting;
    in->before_zeros = in->zeros ? in->before_zeros : in->given;
    return ok;
}

static bool unpack_some(struct decoder *in, uint8_t *bytes, size_t room, size_t *size, struct error *err)
{
    const char *tool = in->codec->tool;
    struct output out = {bytes, room};
    bool had_input = in->waiting > 0, ok = unpack_up_to_zeros(in, &out, err);

    *size += room - out.room;
    in->sound = ok && !in->codec ? in->given : in->sound;
    in->has_ended = in->is_cut_off = ok && in->codec && !had_input && out.room == room;
    if (in->zeros > FEW_ZEROS && (in->is_cut_off || in->is_damaged)) {
        in->sound = MAX(in->sound, in->before_zeros);
        return fail_damaged(in, tool, err);
    }
    return ok && (in->given <= FREE_EXPANSION || limit_check(LIMIT_EXPANSION, in->given / decoder_taken(in), err));
}

bool decoder_read(struct decoder *decoder, void *out, size_t room, size_t *size, struct error *err)
{
    for (*size = 0; *size < room && !decoder->has_ended;) {
        if (!take_input(decoder, err))
            return false;
        if (!decoder->codec)
            start_next(decoder);
        else if (!unpack_some(decoder, (uint8_t *)out + *size, MIN(room - *size, LARGEST_STEP), size, err))
            return false;
    }
    return true;
}

bool decoder_is_cut_off(const struct decoder *decoder)
{
    return decoder->is_cut_off;
}

uint64_t decoder_sound_size(const struct decoder *decoder)
{
    return decoder->is_damaged ? decoder->sound : 0;
}

uint64_t decoder_taken(const struct decoder *decoder)
{
    return decoder->read - decoder->waiting;
}

struct decoder *decoder_new(int fd)
{
    struct decoder *decoder = xcalloc(1, sizeof *decoder);

    decoder->fd = fd;
    decoder->next = decoder->input;
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    ZSTD_freeDStream(decoder->zstd);
    free(decoder->gzip);
    free(decoder);
}
