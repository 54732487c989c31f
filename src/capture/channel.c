#include "capture/channel.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

/* HTTP/2's own window of 64 KB would make a large reply crawl over a long link. */
enum { WINDOW_BYTES = 64 << 20, READ_BYTES = 64 << 10, HIGHEST_STATUS = 255 };

static void fail(struct channel *channel, const char *why)
{
    if (!*channel->failure)
        snprintf(channel->failure, sizeof channel->failure, "%s", why);
}

static void need_memory(int outcome)
{
    if (outcome == NGHTTP2_ERR_NOMEM)
        fatal("out of memory");
}

static ssize_t send_bytes(nghttp2_session *session, const uint8_t *bytes, size_t size, int flags, void *user)
{
    struct channel *channel = user;
    ssize_t sent = send(channel->fd, bytes, size, MSG_NOSIGNAL);

    /* If the connection has gone, the next read says so, after any reply that came first. */
    return sent >= 0 ? sent : errno == EAGAIN ? NGHTTP2_ERR_WOULDBLOCK : (ssize_t)size;
}

static ssize_t give_body(nghttp2_session *session, int32_t stream, uint8_t *out, size_t room, uint32_t *flags,
                         nghttp2_data_source *source, void *user)
{
    struct call *call = source->ptr;
    size_t size = MIN(room, call->body.count - call->sent);

    memcpy(out, call->body.items + call->sent, size);
    call->sent += size;
    *flags |= call->sent == call->body.count ? NGHTTP2_DATA_FLAG_EOF : 0;
    return (ssize_t)size;
}

static int take_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name, size_t name_size,
                       const uint8_t *value, size_t value_size, uint8_t flags, void *user)
{
    struct call *call = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    int64_t status;

    if (call && equals((const char *)name, "grpc-status") && parse_integer((const char *)value, &status) &&
        status >= 0 && status <= HIGHEST_STATUS)
        call->status = (int)status;
    if (call && equals((const char *)name, "grpc-message"))
        reply_decode_text(call->message, sizeof call->message, value, value_size);
    return 0;
}

static int take_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *bytes, size_t size,
                     void *user)
{
    struct call *call = nghttp2_session_get_stream_user_data(session, stream);

    if (call && call->reply)
        reply_add(call->reply, bytes, size);
    return 0;
}

static int end_call(nghttp2_session *session, int32_t stream, uint32_t code, void *user)
{
    struct call *call = nghttp2_session_get_stream_user_data(session, stream);

    if (call)
        call->is_over = true;
    return 0;
}

static void start_session(struct channel *channel)
{
    const nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
                                               {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_BYTES}};
    nghttp2_session_callbacks *callbacks;

    need_memory(nghttp2_session_callbacks_new(&callbacks));
    nghttp2_session_callbacks_set_send_callback(callbacks, send_bytes);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, take_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, take_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, end_call);
    need_memory(nghttp2_session_client_new(&channel->session, callbacks, channel));
    nghttp2_session_callbacks_del(callbacks);
    need_memory(nghttp2_submit_settings(channel->session, NGHTTP2_FLAG_NONE, settings, COUNT(settings)));
    need_memory(nghttp2_session_set_local_window_size(channel->session, NGHTTP2_FLAG_NONE, 0, WINDOW_BYTES));
}

/* A call has no deadline, since a large profile takes minutes to collect. So TCP must notice a host that has vanished.
 */
static void set_options(int fd)
{
    static const int options[][3] = {{IPPROTO_TCP, TCP_NODELAY, 1},
                                     {SOL_SOCKET, SO_KEEPALIVE, 1},
                                     {IPPROTO_TCP, TCP_KEEPIDLE, 15},
                                     {IPPROTO_TCP, TCP_KEEPINTVL, 5}};

    for (size_t i = 0; i < COUNT(options); i++)
        setsockopt(fd, options[i][0], options[i][1], &options[i][2], sizeof options[i][2]);
}

static void close_socket(struct channel *channel)
{
    if (channel->fd >= 0)
        close(channel->fd);
    channel->fd = -1;
}

/* The cause is why the last of the name's addresses failed. */
static void connect_to_next(struct channel *channel, int cause)
{
    for (close_socket(channel); channel->untried; close_socket(channel)) {
        const struct addrinfo *next = channel->untried;

        channel->untried = next->ai_next;
        channel->fd = socket(next->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (channel->fd >= 0 && (connect(channel->fd, next->ai_addr, next->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            set_options(channel->fd);
            return;
        }
        cause = cause == ECONNREFUSED ? cause : errno;
    }
    fail(channel, strerror(cause));
}

void channel_open(struct channel *channel, const struct address *address)
{
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};

    *channel = (struct channel){.address = address, .fd = -1};
    start_session(channel);

    int outcome = getaddrinfo(address->host, address->port, &wanted, &channel->candidates);

    channel->untried = channel->candidates;
    if (outcome)
        fail(channel, gai_strerror(outcome));
    else
        connect_to_next(channel, 0);
}

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), NGHTTP2_NV_FLAG_NONE};
}

void channel_call(struct channel *channel, struct call *call, const char *method, const struct wire_out *message)
{
    char path[100];

    snprintf(path, sizeof path, "/tensorflow.ProfilerService/%s", method);
    call->status = GRPC_NO_STATUS;
    if (message) {
        wire_put_raw(&call->body, &(uint8_t){0}, 1);
        wire_put_raw(&call->body, &(uint32_t){htobe32((uint32_t)message->count)}, sizeof(uint32_t));
        wire_put_raw(&call->body, message->items, message->count);
    }

    const nghttp2_nv headers[] = {header(":method", "POST"),
                                  header(":scheme", "http"),
                                  header(":authority", channel->address->text),
                                  header(":path", path),
                                  header("content-type", "application/grpc"),
                                  header("te", "trailers")};
    const nghttp2_data_provider body = {{.ptr = call}, give_body};
    int32_t stream =
        nghttp2_submit_request(channel->session, NULL, headers, COUNT(headers), message ? &body : NULL, call);

    if (stream < 0)
        fail(channel, nghttp2_strerror(stream));
}

struct pollfd channel_interest(const struct channel *channel)
{
    if (!channel->session || *channel->failure)
        return (struct pollfd){.fd = -1};

    bool writes = !channel->is_connected || nghttp2_session_want_write(channel->session);

    return (struct pollfd){.fd = channel->fd, .events = writes ? POLLIN | POLLOUT : POLLIN};
}

static void receive(struct channel *channel)
{
    uint8_t bytes[READ_BYTES];
    ssize_t size = recv(channel->fd, bytes, sizeof bytes, 0);

    if (size > 0 && (size = nghttp2_session_mem_recv(channel->session, bytes, (size_t)size)) < 0)
        fail(channel, nghttp2_strerror((int)size));
    else if (size == 0)
        fail(channel, "it closed the connection");
    else if (size < 0 && errno != EAGAIN)
        fail(channel, strerror(errno));
}

void channel_work(struct channel *channel)
{
    int cause = 0;

    if (!channel->is_connected)
        getsockopt(channel->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    if (cause) {
        connect_to_next(channel, cause);
        return;
    }
    channel->is_connected = true;
    receive(channel);
    if ((cause = nghttp2_session_send(channel->session)))
        fail(channel, nghttp2_strerror(cause));
    if (!nghttp2_session_want_read(channel->session) && !nghttp2_session_want_write(channel->session))
        fail(channel, "it ended the session");
}

void channel_close(struct channel *channel)
{
    close_socket(channel);
    nghttp2_session_del(channel->session);
    if (channel->candidates)
        freeaddrinfo(channel->candidates);
    channel->session = NULL;
    channel->candidates = channel->untried = NULL;
}

void call_free(struct call *call)
{
    free(call->body.items);
}
