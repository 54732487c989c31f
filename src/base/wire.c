#include "base/wire.h"

#include <stdlib.h>

#include "base/alloc.h"

enum { USUAL_WINDOW = 128 * 1024 };

bool wire_map_entry(struct wire wire, uint64_t *key, struct wire *value)
{
    struct wire_field field;

    *key = 0;
    *value = (struct wire){wire.at, wire.at, false};
    while (wire_next(&wire, &field)) {
        if (field.tag == TAG(1, VARINT))
            *key = field.value;
        else if (field.tag == TAG(2, BYTES))
            *value = wire_inside(&field);
    }
    return !wire.bad;
}

struct stream stream_open(const struct source *source, struct extent message)
{
    return (struct stream){.source = source,
                           .at = message.offset,
                           .end = message.offset + message.size,
                           .field_start = message.offset,
                           .read_ahead = USUAL_WINDOW};
}

bool stream_fill(struct stream *stream, struct extent wanted)
{
    size_t size = MAX(wanted.size, MIN(stream->end - wanted.offset, stream->read_ahead));

    if (size > stream->capacity || !stream->window) {
        stream->window = xrealloc(stream->window, size + WIRE_SLACK, 1);
        stream->capacity = size;
    }
    memset(stream->window + size, 0, WIRE_SLACK);
    stream->bad |= !source_read(stream->source, wanted.offset, stream->window, size);
    stream->held = (struct extent){wanted.offset, stream->bad ? 0 : size};
    return !stream->bad;
}

bool stream_message(struct stream *stream, struct extent message, struct wire *wire)
{
    const uint8_t *bytes = stream_view(stream, message);

    stream->field_start = message.offset;
    *wire = (struct wire){bytes, bytes ? bytes + message.size : NULL, false};
    return bytes;
}

void stream_close(struct stream *stream)
{
    free(stream->window);
    stream->window = NULL;
}

struct wire source_whole(const struct source *source, struct arena *arena)
{
    uint8_t *bytes = arena_new(arena, uint8_t, source->size + 1);

    return (struct wire){bytes, bytes + source->size, !source_read(source, 0, bytes, source->size)};
}
