/* channel.h - gRPC calls to one profiler server, over one connection of cleartext HTTP/2. Only looking up the name
 * blocks. No proxy is used. */
#ifndef CHANNEL_H
#define CHANNEL_H
#include <poll.h>

#include "base/wire_out.h"
#include "capture/address.h"
#include "capture/reply.h"

enum grpc_status { GRPC_NO_STATUS = -1, GRPC_OK = 0, GRPC_UNIMPLEMENTED = 12, GRPC_INTERNAL = 13 };

/* Starts zeroed but for the reply, and must not move or go while its channel is open. */
struct call {
    struct reply *reply; /* NULL if it is of no interest */
    bool is_over;
    int status;
    char message[300]; /* the server's own words */
    struct wire_out body;
    size_t sent;
};

struct channel {
    const struct address *address;
    struct addrinfo *candidates, *untried;
    struct nghttp2_session *session;
    int fd;
    bool is_connected;
    char failure[200]; /* empty while it works; once set, no call goes on */
};

void channel_open(struct channel *channel, const struct address *address);

/* With no message, the call ends on its headers. That is not the same as an empty message. */
void channel_call(struct channel *channel, struct call *call, const char *method, const struct wire_out *message);

/* What to wait for, and what to do when it has happened. */
struct pollfd channel_interest(const struct channel *channel);
void channel_work(struct channel *channel);

/* The server then drops what it was doing for us. It does no harm to close twice. */
void channel_close(struct channel *channel);
void call_free(struct call *call);
#endif
