/* The fuzz target for a profiler server's reply. However it is cut into pieces, it must read as the cursor reads it
 * whole. */
#include <assert.h>
#include <stdlib.h>

#include "base/wire_out.h"
#include "capture/reply.h"
#include "fuzz.h"

static bool read_whole(const uint8_t *data, size_t size, struct wire_out *profile)
{
    if (size < 5 || data[0] ||
        ((size_t)data[1] << 24 | (size_t)data[2] << 16 | (size_t)data[3] << 8 | data[4]) != size - 5)
        return false;

    struct wire wire = {data + 5, data + size, false};

    for (struct wire_field field; wire_next(&wire, &field);)
        if (field.tag == TAG(8, BYTES))
            wire_put_raw(profile, field.bytes, field.value);
    return !wire.bad;
}

void fuzz_reply(const uint8_t *data, size_t size)
{
    struct wire_out expected = {0};
    char *profile, text[16];
    size_t profile_size;
    struct reply reply = {.profile = open_memstream(&profile, &profile_size)};

    for (size_t at = 0, piece; at < size; at += piece) {
        piece = MIN(size - at, (size_t)1 + data[size - 1 - at]);
        reply_add(&reply, data + at, piece);
    }
    fclose(reply.profile);

    bool is_whole = reply_end(&reply), should_be_whole = read_whole(data, size, &expected);

    assert(is_whole == should_be_whole);
    assert(!is_whole ||
           (profile_size == expected.count && (!profile_size || !memcmp(profile, expected.items, profile_size))));
    reply_decode_text(text, sizeof text, data, size);
    free(profile);
    free(expected.items);
}
