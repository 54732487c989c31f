/* reply.h - reads a profiler's reply as it arrives, in pieces of any size and in constant memory. The profile in it
 * goes straight to a file. Nothing else that it holds is kept, least of all a name. */
#ifndef REPLY_H
#define REPLY_H
#include <stdio.h>

#include "base/wire.h"

/* Starts zeroed but for the file. */
struct reply {
    FILE *profile;
    bool has_profile, has_no_events;
    int write_error;    /* errno of the first write that failed; else 0 */
    const char *damage; /* NULL until there is some; the rest is then ignored */

    bool is_inside;                    /* past gRPC's prefix */
    uint8_t head[WIRE_LONGEST_HEADER]; /* as much as has come of the prefix, or of a field's tag and value */
    size_t head_size;
    uint64_t message_left, field_left;
    bool field_is_profile;
};

void reply_add(struct reply *reply, const uint8_t *bytes, size_t size);

/* Call when no more will come. False, with the damage set, unless it was one whole message. */
bool reply_end(struct reply *reply);

/* Undoes the percent-encoding of gRPC's message, and cuts it to the room. */
void reply_decode_text(char *out, size_t room, const uint8_t *text, size_t size);
#endif
