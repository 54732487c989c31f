#include "capture/reply.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { PREFIX_SIZE = 5, RESPONSE_EMPTY_TRACE = 7, RESPONSE_XSPACE = 8 };

/* Whether the message is compressed, and its length. */
static void read_prefix(struct reply *reply)
{
    uint32_t length;

    if (reply->head_size < PREFIX_SIZE)
        return;
    memcpy(&length, reply->head + 1, sizeof length);
    reply->message_left = be32toh(length);
    reply->is_inside = true;
    reply->head_size = 0;
    if (reply->head[0])
        reply->damage = "it is compressed, which was not asked for";
    else if (reply->message_left > INT32_MAX)
        reply->damage = "it is over 2 GiB, the most that a protobuf can be";
}

static void read_field_head(struct reply *reply)
{
    struct wire wire = {reply->head, reply->head + reply->head_size, false};
    struct wire_field field;

    reply->message_left--;
    if (!wire_header(&wire, &field)) {
        if (reply->head_size == sizeof reply->head || !reply->message_left)
            reply->damage = "it is no protobuf";
        return;
    }
    reply->head_size = 0;
    reply->field_left = (field.tag & 7) == WIRE_BYTES ? field.value : 0;
    reply->field_is_profile = field.tag == TAG(RESPONSE_XSPACE, BYTES);
    reply->has_profile |= reply->field_is_profile;
    if (field.tag == TAG(RESPONSE_EMPTY_TRACE, VARINT))
        reply->has_no_events = field.value;
    if (reply->field_left > reply->message_left)
        reply->damage = "a field runs past its end";
}

void reply_add(struct reply *reply, const uint8_t *bytes, size_t size)
{
    for (size_t taken; size && !reply->damage; bytes += taken, size -= taken) {
        taken = reply->field_left ? (size_t)MIN(reply->field_left, size) : 1;
        if (reply->field_left) {
            if (reply->field_is_profile && !reply->write_error && fwrite(bytes, 1, taken, reply->profile) != taken)
                reply->write_error = errno;
            reply->field_left -= taken;
            reply->message_left -= taken;
        } else if (reply->is_inside && !reply->message_left) {
            reply->damage = "it goes on after its end";
        } else {
            reply->head[reply->head_size++] = *bytes;
            (reply->is_inside ? read_field_head : read_prefix)(reply);
        }
    }
}

bool reply_end(struct reply *reply)
{
    if (!reply->damage && (!reply->is_inside || reply->message_left))
        reply->damage = "it is cut short";
    return !reply->damage;
}

void reply_decode_text(char *out, size_t room, const uint8_t *text, size_t size)
{
    size_t length = 0;

    for (size_t i = 0; i < size && length + 1 < room; i++) {
        if (text[i] == '%' && i + 2 < size && isxdigit(text[i + 1]) && isxdigit(text[i + 2])) {
            out[length++] = (char)strtol((char[]){(char)text[i + 1], (char)text[i + 2], '\0'}, NULL, 16);
            i += 2;
        } else {
            out[length++] = (char)text[i];
        }
    }
    out[length] = '\0';
}
