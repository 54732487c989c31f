#include "base/message.h"

#include "base/limits.h"
#include "base/wire.h"

enum verdict { SOUND, DAMAGED, TOO_DEEP };

static enum verdict examine(const ProtobufCMessageDescriptor *type, struct wire wire, size_t levels)
{
    enum verdict verdict = levels ? SOUND : TOO_DEEP;
    struct wire_field field;

    while (verdict == SOUND && wire_next(&wire, &field)) {
        if ((field.tag & 7) != WIRE_BYTES)
            continue;
        const ProtobufCFieldDescriptor *known = protobuf_c_message_descriptor_get_field(type, (unsigned)field.tag >> 3);
        if (known && known->type == PROTOBUF_C_TYPE_MESSAGE)
            verdict = examine(known->descriptor, wire_inside(&field), levels - 1);
    }
    return wire.bad ? DAMAGED : verdict;
}

static enum verdict verdict_on(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size)
{
    return size ? examine(type, (struct wire){bytes, bytes + size, false}, limit_of(LIMIT_NESTING)) : SOUND;
}

bool message_is_too_deep(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size)
{
    return verdict_on(type, bytes, size) == TOO_DEEP;
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size, 1);
}

static void leave_to_arena(void *arena, void *memory)
{
}

void *message_decode(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size, struct arena *arena)
{
    ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};

    if (size > INT32_MAX || verdict_on(type, bytes, size) != SOUND)
        return NULL;
    return protobuf_c_message_unpack(type, &allocator, size, bytes);
}
