/* wire.h - a bounds-checked cursor over protobuf's wire format, in memory or in a file. It allocates nothing per
 * field. A loop ends when next returns false; `bad` then tells damage from the end of the message. */
#ifndef WIRE_H
#define WIRE_H
#include <endian.h>
#include <string.h>

#include "base/arena.h"
#include "base/source.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

/* Switching on number and type together makes a field of the wrong type an unknown one, as protobuf does. */
#define TAG(number, type) ((number) << 3 | WIRE_##type)

struct wire {
    const uint8_t *at, *end;
    bool bad;
};

struct wire_field {
    uint64_t tag;
    uint64_t value;       /* the number, or the length of the bytes */
    const uint8_t *bytes; /* where the bytes start */
};

static inline bool wire_fail(struct wire *wire)
{
    wire->bad = true;
    return false;
}

__attribute__((always_inline)) static inline bool wire_varint(struct wire *wire, uint64_t *value)
{
    uint64_t sum = 0;

    if (__builtin_expect(wire->at < wire->end && *wire->at < 0x80, 1)) {
        *value = *wire->at++;
        return true;
    }
#pragma GCC unroll 10
    for (int shift = 0; shift < 70; shift += 7) {
        if (wire->at == wire->end)
            break;
        uint64_t byte = *wire->at++;
        sum |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return true;
        }
    }
    return wire_fail(wire);
}

static inline uint64_t wire_word(const uint8_t *at)
{
    uint64_t word;

    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* A stream's window has this many readable bytes past its end. */
enum { WIRE_SLACK = 192 };

/* Reads up to 10 bytes, so the caller checks afterwards that it stayed inside its message. Returns where it ended. */
__attribute__((always_inline)) static inline const uint8_t *wire_varint_unchecked(const uint8_t *at, uint64_t *value)
{
    uint64_t sum = *at++;

    /* Each byte less 1 also takes away the high bit of the byte before it. */
    if (sum >= 0x80) {
#pragma GCC unroll 9
        for (int shift = 7; shift < 70; shift += 7) {
            uint64_t byte = *at++;

            sum += (byte - 1) << shift;
            if (byte < 0x80)
                break;
        }
    }
    *value = sum;
    return at;
}

/* The same without branches, for a number that is likely to be long, such as a time. It takes eight bytes at once,
 * cuts them at the first without its high bit, and closes the gaps between ever wider groups. */
__attribute__((always_inline)) static inline const uint8_t *wire_long_varint(const uint8_t *at, uint64_t *value)
{
    uint64_t word = wire_word(at), stops = ~word & 0x8080808080808080U;

    if (__builtin_expect(!stops, 0))
        return wire_varint_unchecked(at, value);
    word &= ((stops - 1) ^ stops) & 0x7f7f7f7f7f7f7f7fU;
    word -= word >> 1 & 0x3f803f803f803f80U;
    word -= 3 * (word >> 2 & 0x0fffc0000fffc000U);
    *value = (uint32_t)word | word >> 32 << 28;
    return at + 1 + (unsigned)__builtin_ctzll(stops) / 8;
}

/* Reads a field's tag and value, and stops at the start of its bytes if it has any. */
__attribute__((always_inline)) static inline bool wire_header(struct wire *wire, struct wire_field *field)
{
    if (wire->at == wire->end || !wire_varint(wire, &field->tag))
        return false;
    if (field->tag < 8 || field->tag > UINT32_MAX)
        return wire_fail(wire);
    uint64_t type = field->tag & 7, fixed = 0;
    if (type == WIRE_VARINT || type == WIRE_BYTES)
        return wire_varint(wire, &field->value);
    ptrdiff_t size = type == WIRE_FIXED64 ? 8 : 4;
    if ((type != WIRE_FIXED64 && type != WIRE_FIXED32) || wire->end - wire->at < size)
        return wire_fail(wire);
    memcpy(&fixed, wire->at, (size_t)size);
    field->value = le64toh(fixed);
    wire->at += size;
    return true;
}

__attribute__((always_inline)) static inline bool wire_next(struct wire *wire, struct wire_field *field)
{
    if (!wire_header(wire, field))
        return false;
    field->bytes = wire->at;
    if ((field->tag & 7) != WIRE_BYTES)
        return true;
    if (field->value > (uint64_t)(wire->end - wire->at))
        return wire_fail(wire);
    wire->at += field->value;
    return true;
}

static inline struct wire wire_inside(const struct wire_field *field)
{
    return (struct wire){field->bytes, field->bytes + field->value, false};
}

/* An entry of a map from numbers to messages. False if it is damaged. */
bool wire_map_entry(struct wire wire, uint64_t *key, struct wire *value);

/* All of a file, in the arena; bad if it cannot be read. */
struct wire source_whole(const struct source *source, struct arena *arena);

/* A stretch of a file. */
struct extent {
    uint64_t offset, size;
};

/* The same cursor over a message in a file, through a window. Bytes that are not asked for are not read. */
struct stream {
    const struct source *source;
    uint64_t at, end;
    uint64_t field_start; /* of the field last read, or of the damage */
    bool bad, overran;    /* overran: the damage is a field that runs past the end */
    struct extent held;
    uint8_t *window;
    size_t capacity, read_ahead;
};

enum { WIRE_LONGEST_HEADER = 20 };

struct stream stream_open(const struct source *source, struct extent message);
bool stream_fill(struct stream *stream, struct extent wanted);
void stream_close(struct stream *stream);

/* Valid until the next call on this stream. NULL if the file cannot be read. */
static inline const uint8_t *stream_view(struct stream *stream, struct extent wanted)
{
    if ((wanted.offset < stream->held.offset ||
         wanted.offset + wanted.size > stream->held.offset + stream->held.size) &&
        !stream_fill(stream, wanted))
        return NULL;
    return stream->window + (wanted.offset - stream->held.offset);
}

/* The same as a cursor, for a message that was stepped over. Damage in it is reported at its start. */
bool stream_message(struct stream *stream, struct extent message, struct wire *wire);

/* Leaves field->bytes unset: stream_extent() locates the bytes and stream_load() reads them. */
static inline bool stream_next(struct stream *stream, struct wire_field *field)
{
    uint64_t left = stream->end - stream->at;
    struct extent header = {stream->at, left < WIRE_LONGEST_HEADER ? left : WIRE_LONGEST_HEADER};
    const uint8_t *start = left && !stream->bad ? stream_view(stream, header) : NULL;

    if (!start)
        return false;
    struct wire wire = {start, start + header.size, false};
    stream->field_start = stream->at;
    if (!wire_header(&wire, field)) {
        stream->bad = true;
        stream->overran = left < WIRE_LONGEST_HEADER;
        return false;
    }
    stream->at += (uint64_t)(wire.at - start);
    if ((field->tag & 7) != WIRE_BYTES)
        return true;
    if (field->value > stream->end - stream->at) {
        stream->bad = stream->overran = true;
        return false;
    }
    stream->at += field->value;
    return true;
}

static inline struct extent stream_extent(const struct stream *stream, const struct wire_field *field)
{
    return (struct extent){stream->at - field->value, field->value};
}

static inline bool stream_load(struct stream *stream, struct wire_field *field)
{
    field->bytes = stream_view(stream, stream_extent(stream, field));
    return field->bytes;
}
#endif
