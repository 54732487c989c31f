/* json_message.h - protobuf's JSON form, turned back into its wire form, so that one reader serves both. */
#ifndef JSON_MESSAGE_H
#define JSON_MESSAGE_H
#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

#include "base/wire_out.h"

/* Leaves out the keys that the type does not have, and values of the wrong kind. */
void json_to_wire(const json_t *object, const ProtobufCMessageDescriptor *type, struct wire_out *out);

/* A number, or a string that holds one; else NAN. */
double json_amount(const json_t *value);

#endif
