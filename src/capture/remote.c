#include "capture/remote.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Fields of XLA's profiler_service.proto and profiler_options.proto. */
enum {
    REQUEST_DURATION_MS = 1,
    REQUEST_OPTIONS = 4,
    REQUEST_REPOSITORY_ROOT = 5,
    REQUEST_SESSION_ID = 6,
    REQUEST_HOST_NAME = 7,
    REQUEST_EMIT_XSPACE = 9,
};
enum {
    OPTIONS_DATASET_OPS = 1,
    OPTIONS_HOST_LEVEL = 2,
    OPTIONS_DEVICE_LEVEL = 3,
    OPTIONS_VERSION = 5,
    OPTIONS_HLO = 7,
    OPTIONS_DURATION_MS = 9,
};
enum { TERMINATE_SESSION_ID = 1 };
enum { HOST_LEVEL_OFF = 0, HOST_LEVEL_COSTLY_OPS = 2 };

static void drop_draft(struct remote *remote)
{
    if (remote->reply.profile)
        fclose(remote->reply.profile);
    if (remote->draft)
        unlink(remote->draft);
    remote->reply.profile = NULL;
    remote->draft = NULL;
}

__attribute__((format(printf, 3, 4))) static void end_badly(struct remote *remote, enum remote_state state,
                                                            const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(remote->problem.message, sizeof remote->problem.message, format, args);
    va_end(args);
    remote->problem.kind = ERROR_IO;
    error_prefix(&remote->problem, remote->address->text);
    remote->state = state;
    channel_close(&remote->channel);
    drop_draft(remote);
}

static void cannot_save(struct remote *remote, const struct run_folder *folder, int cause)
{
    end_badly(remote, REMOTE_FAILED, "cannot save its profile in %s: %s", folder->path, strerror(cause));
}

/* No reply gives a version, but the hang was cured in the release that added GetSnapshot. A call with no message fails
 * to decode, so the method never runs; an empty message would run it, and take the data of somebody's session. */
void remote_greet(struct remote *remote, const struct address *address)
{
    *remote = (struct remote){.address = address};
    channel_open(&remote->channel, address);
    channel_call(&remote->channel, &remote->probe, "GetSnapshot", NULL);
}

static void read_greeting(struct remote *remote)
{
    const struct channel *channel = &remote->channel;

    if (remote->probe.is_over && remote->probe.status != GRPC_NO_STATUS) {
        remote->has_host_events = remote->probe.status == GRPC_INTERNAL;
        remote->state = REMOTE_READY;
    } else if (*channel->failure && !channel->candidates) {
        end_badly(remote, REMOTE_FAILED, "cannot look up that host: %s", channel->failure);
    } else if (*channel->failure && !channel->is_connected) {
        end_badly(remote, REMOTE_FAILED,
                  "cannot connect: %s. The job must have called jax.profiler.start_server(%s), or in TensorFlow "
                  "tf.profiler.experimental.server.start(%s)",
                  channel->failure, remote->address->port, remote->address->port);
    } else if (*channel->failure || remote->probe.is_over) {
        end_badly(remote, REMOTE_FAILED,
                  "what listens there does not answer gRPC, so it is no profiler server. For vLLM and SGLang, see "
                  "CAPTURE in the manual");
    }
}

void remote_request(struct remote *remote, struct run_folder *folder, int64_t duration_ms, bool forces_host_events)
{
    struct wire_out request = {0}, options = {0};
    const char *draft = run_folder_draft(folder, remote->address);

    remote->reply.profile = fopen(draft, "wbxe");
    if (!remote->reply.profile) {
        cannot_save(remote, folder, errno);
        return;
    }
    remote->draft = draft;
    remote->has_host_events |= forces_host_events;

    wire_put_integer(&options, OPTIONS_DATASET_OPS, true);
    wire_put_integer(&options, OPTIONS_HOST_LEVEL, remote->has_host_events ? HOST_LEVEL_COSTLY_OPS : HOST_LEVEL_OFF);
    wire_put_integer(&options, OPTIONS_DEVICE_LEVEL, 1);
    /* Without a version, the server would put its own defaults for the levels. */
    wire_put_integer(&options, OPTIONS_VERSION, 1);
    wire_put_integer(&options, OPTIONS_HLO, true);
    wire_put_integer(&options, OPTIONS_DURATION_MS, (uint64_t)duration_ms);

    wire_put_integer(&request, REQUEST_DURATION_MS, (uint64_t)duration_ms);
    wire_put_message(&request, REQUEST_OPTIONS, &options);
    /* A server too old to send the profile saves it by these three, just where we would. */
    wire_put_text(&request, REQUEST_REPOSITORY_ROOT, folder->absolute_parent);
    wire_put_text(&request, REQUEST_SESSION_ID, folder->name);
    wire_put_text(&request, REQUEST_HOST_NAME, remote->address->file_stem);
    wire_put_integer(&request, REQUEST_EMIT_XSPACE, true);

    remote->profile.reply = &remote->reply;
    remote->state = REMOTE_CAPTURING;
    remote->was_asked = true;
    channel_call(&remote->channel, &remote->profile, "Profile", &request);
    free(options.items);
    free(request.items);
}

void remote_end_early(struct remote *remote, const struct run_folder *folder)
{
    struct wire_out request = {0};

    wire_put_text(&request, TERMINATE_SESSION_ID, folder->name);
    channel_call(&remote->channel, &remote->terminate, "Terminate", &request);
    free(request.items);
}

static void read_refusal(struct remote *remote)
{
    const struct call *call = &remote->profile;

    if (call->status == GRPC_UNIMPLEMENTED)
        end_badly(remote, REMOTE_FAILED, "that is some other gRPC service, not a profiler server; check the port");
    else if (strcasestr(call->message, "another profil"))
        end_badly(remote, REMOTE_BUSY,
                  "its profiler is busy with another capture, or with the job's own trace; try when that has ended");
    else if (remote->probe.status == GRPC_INTERNAL)
        end_badly(remote, REMOTE_FAILED, "the job's profiler failed, with status %d: %s", call->status, call->message);
    else
        end_badly(remote, REMOTE_FAILED,
                  "the job's profiler failed, with status %d: %s. An older one saves the file itself, so -o must name "
                  "a directory that the job can write to",
                  call->status, call->message);
}

static void read_profile(struct remote *remote, struct run_folder *folder)
{
    const char *file = run_folder_file(folder, remote->address);
    struct stat status;
    bool job_saved_here = !remote->reply.has_profile && lstat(file, &status) == 0 && S_ISREG(status.st_mode);

    if (remote->reply.has_no_events) {
        if (job_saved_here)
            unlink(file);
        end_badly(remote, REMOTE_EMPTY, "%s",
                  remote->has_host_events
                      ? "the capture is empty: the job ran nothing meanwhile. Try again, or with a longer --duration"
                      : "the capture is empty: only devices were traced, and none ran anything. That is all that is "
                        "safe to ask, since " DEVICES_ONLY_CAUSE ". " DEVICES_ONLY_CURES);
    } else if (!remote->reply.has_profile && !job_saved_here) {
        end_badly(remote, REMOTE_KEPT_THE_FILE,
                  "the job is too old to send its profile, and saved it on its own disk, as %s:%s/%s/%s.xplane.pb. "
                  "Copy that here, or give -o a directory that both can reach",
                  remote->address->host, folder->absolute_parent, folder->name, remote->address->file_stem);
    } else {
        remote->state = REMOTE_CAPTURED;
        channel_close(&remote->channel);
        if (job_saved_here)
            drop_draft(remote);
    }
}

static void read_answer(struct remote *remote, struct run_folder *folder)
{
    const struct call *call = &remote->profile;
    bool has_status = call->is_over && call->status != GRPC_NO_STATUS;

    if (remote->reply.write_error)
        cannot_save(remote, folder, remote->reply.write_error);
    else if (has_status && call->status != GRPC_OK)
        read_refusal(remote);
    else if (remote->reply.damage || (has_status && !reply_end(&remote->reply)))
        end_badly(remote, REMOTE_FAILED, "its reply is damaged: %s", remote->reply.damage);
    else if (has_status)
        read_profile(remote, folder);
    else if (call->is_over || *remote->channel.failure)
        end_badly(remote, REMOTE_FAILED, "lost during the capture: %s. See whether the job still runs",
                  *remote->channel.failure ? remote->channel.failure : "it broke off the call");
}

void remote_update(struct remote *remote, struct run_folder *folder)
{
    if (remote->state == REMOTE_GREETING)
        read_greeting(remote);
    else if (remote->state == REMOTE_CAPTURING)
        read_answer(remote, folder);
}

void remote_time_out(struct remote *remote, int seconds)
{
    end_badly(remote, REMOTE_FAILED,
              remote->channel.is_connected ? "connected, but had no answer in %d s. See whether the job is stopped"
                                           : "cannot connect in %d s. See whether the host is up, and the port open",
              seconds);
}

void remote_give_up(struct remote *remote)
{
    end_badly(remote, REMOTE_FAILED, "given up before its profile came");
}

void remote_publish(struct remote *remote, struct run_folder *folder)
{
    const char *file = run_folder_file(folder, remote->address);

    if (remote->draft) {
        int closed = fclose(remote->reply.profile);

        remote->reply.profile = NULL;
        if (closed != 0 || rename(remote->draft, file) != 0) {
            cannot_save(remote, folder, errno);
            return;
        }
    }
    vec_push(&folder->files, file);
}

void remote_free(struct remote *remote)
{
    call_free(&remote->probe);
    call_free(&remote->profile);
    call_free(&remote->terminate);
}
