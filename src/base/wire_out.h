/* wire_out.h - writes protobuf's wire format into memory. Starts zeroed; free() its items. */
#ifndef WIRE_OUT_H
#define WIRE_OUT_H
#include <stdint.h>

#include "base/alloc.h"

struct wire_out {
    uint8_t *items;
    size_t count, capacity;
};

void wire_put_varint(struct wire_out *out, uint64_t value);
void wire_put_raw(struct wire_out *out, const void *bytes, size_t size);

void wire_put_integer(struct wire_out *out, unsigned field, uint64_t value);
void wire_put_real(struct wire_out *out, unsigned field, double value);
void wire_put_bytes(struct wire_out *out, unsigned field, const void *bytes, size_t size);
void wire_put_text(struct wire_out *out, unsigned field, const char *text);
/* Empties the message, which can then be used again. */
void wire_put_message(struct wire_out *out, unsigned field, struct wire_out *message);

#endif
