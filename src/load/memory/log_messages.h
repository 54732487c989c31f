/* log_messages.h - the words with which XLA and PyTorch say that an allocation failed, and list what a program needs.
 */
#ifndef LOG_MESSAGES_H
#define LOG_MESSAGES_H
#include "base/builder.h"
#include "model/host.h"

/* An allocator's warning, which names the device of the failure that may follow. */
struct warning {
    const char *device;
    int64_t bytes;
};

/* A quick test, which every line that the next two take will pass. */
bool may_tell_of_failure(const char *line);
/* It starts PyTorch's message, and lacks the last figure of that. */
bool torch_message_goes_on(const char *line);
/* Adds the next line of a message that was wrapped, between words or within one. */
void torch_message_add(struct builder *message, const char *line);
bool parse_warning(struct host *host, const char *line, struct warning *warning);
bool parse_failure(struct host *host, const char *line, struct warning last, struct failure *failure);

/* What XLA prints after some failures: a program's totals, and its largest buffers. */
struct buffer_listing {
    int64_t total_bytes, arguments_bytes, padding_bytes;
    VEC(struct buffer) buffers;
    bool is_in_buffer, is_closed;
};

#define BUFFER_LISTING_EMPTY ((struct buffer_listing){UNKNOWN, UNKNOWN, .padding_bytes = UNKNOWN})

/* False if the line is none of a listing's. */
bool parse_listing_line(struct host *host, const char *line, struct buffer_listing *listing);

#endif
