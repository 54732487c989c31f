/* message.h - whole protobuf messages, decoded by protobuf-c into an arena. */
#ifndef MESSAGE_H
#define MESSAGE_H
#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"

/* NULL if the bytes are damaged or nest too deeply: protobuf-c recurses without limit, and so may code that walks a
 * decoded message. */
void *message_decode(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size, struct arena *arena);

/* Tells the two apart. */
bool message_is_too_deep(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size);
#endif
