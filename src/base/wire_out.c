#include "base/wire_out.h"

#include "base/wire.h"

void wire_put_varint(struct wire_out *out, uint64_t value)
{
    vec_reserve(out, 10);
    for (; value > 127; value >>= 7)
        out->items[out->count++] = (uint8_t)(value | 128);
    out->items[out->count++] = (uint8_t)value;
}

void wire_put_raw(struct wire_out *out, const void *bytes, size_t size)
{
    if (!size)
        return;
    vec_reserve(out, size);
    memcpy(out->items + out->count, bytes, size);
    out->count += size;
}

void wire_put_integer(struct wire_out *out, unsigned field, uint64_t value)
{
    wire_put_varint(out, TAG(field, VARINT));
    wire_put_varint(out, value);
}

void wire_put_real(struct wire_out *out, unsigned field, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    wire_put_varint(out, TAG(field, FIXED64));
    wire_put_raw(out, &bits, sizeof bits);
}

void wire_put_bytes(struct wire_out *out, unsigned field, const void *bytes, size_t size)
{
    wire_put_varint(out, TAG(field, BYTES));
    wire_put_varint(out, size);
    wire_put_raw(out, bytes, size);
}

void wire_put_text(struct wire_out *out, unsigned field, const char *text)
{
    wire_put_bytes(out, field, text, strlen(text));
}

void wire_put_message(struct wire_out *out, unsigned field, struct wire_out *message)
{
    wire_put_bytes(out, field, message->items, message->count);
    message->count = 0;
}
