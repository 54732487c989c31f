#include "capture/target.h"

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

static void drop_draft(struct target *target)
{
    if (target->reply.profile)
        fclose(target->reply.profile);
    if (target->draft)
        unlink(target->draft);
    target->reply.profile = NULL;
    target->draft = NULL;
}

__attribute__((format(printf, 3, 4))) static void end_badly(struct target *target, enum target_state state,
                                                            const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(target->problem.message, sizeof target->problem.message, format, args);
    va_end(args);
    target->problem.kind = ERROR_IO;
    error_prefix(&target->problem, target->address->text);
    target->state = state;
    channel_close(&target->channel);
    drop_draft(target);
}

static void cannot_save(struct target *target, const struct run_folder *folder)
{
    end_badly(target, TARGET_FAILED, "cannot save its profile in %s: %s", folder->path, strerror(errno));
}

/* No reply gives a version, but the hang was cured in the release that added GetSnapshot. A call with no message fails
 * to decode, so the method never runs; an empty message would run it, and take the data of somebody's session. */
void target_greet(struct target *target, const struct address *address)
{
    *target = (struct target){.address = address};
    channel_open(&target->channel, address);
    channel_call(&target->channel, &target->probe, "GetSnapshot", NULL);
}

static void read_greeting(struct target *target)
{
    const struct channel *channel = &target->channel;

    if (target->probe.is_over && target->probe.status != GRPC_NO_STATUS) {
        target->has_host_events = target->probe.status == GRPC_INTERNAL;
        target->state = TARGET_READY;
    } else if (*channel->failure && !channel->candidates) {
        end_badly(target, TARGET_FAILED, "cannot look up that host: %s", channel->failure);
    } else if (*channel->failure && !channel->is_connected) {
        end_badly(target, TARGET_FAILED,
                  "cannot connect: %s. The job must have called jax.profiler.start_server(%s), or in TensorFlow "
                  "tf.profiler.experimental.server.start(%s)",
                  channel->failure, target->address->port, target->address->port);
    } else if (*channel->failure || target->probe.is_over) {
        end_badly(target, TARGET_FAILED,
                  "what listens there does not answer gRPC, so it is no profiler server. For vLLM and SGLang, see "
                  "CAPTURE in the manual");
    }
}

void target_request(struct target *target, struct run_folder *folder, int64_t duration_ms, bool forces_host_events)
{
    struct wire_out request = {0}, options = {0};
    const char *draft = run_folder_draft(folder, target->address);

    target->reply.profile = fopen(draft, "wbxe");
    if (!target->reply.profile) {
        cannot_save(target, folder);
        return;
    }
    target->draft = draft;
    target->has_host_events |= forces_host_events;

    wire_put_integer(&options, OPTIONS_DATASET_OPS, true);
    wire_put_integer(&options, OPTIONS_HOST_LEVEL, target->has_host_events ? HOST_LEVEL_COSTLY_OPS : HOST_LEVEL_OFF);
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
    wire_put_text(&request, REQUEST_HOST_NAME, target->address->file_stem);
    wire_put_integer(&request, REQUEST_EMIT_XSPACE, true);

    target->profile.reply = &target->reply;
    target->state = TARGET_CAPTURING;
    channel_call(&target->channel, &target->profile, "Profile", &request);
    free(options.items);
    free(request.items);
}

void target_end_early(struct target *target, const struct run_folder *folder)
{
    struct wire_out request = {0};

    wire_put_text(&request, TERMINATE_SESSION_ID, folder->name);
    channel_call(&target->channel, &target->terminate, "Terminate", &request);
    free(request.items);
}

static void read_refusal(struct target *target)
{
    const struct call *call = &target->profile;

    if (call->status == GRPC_UNIMPLEMENTED)
        end_badly(target, TARGET_FAILED, "that is some other gRPC service, not a profiler server; check the port");
    else if (strcasestr(call->message, "another profil"))
        end_badly(target, TARGET_BUSY,
                  "its profiler is busy with another capture, or with the job's own trace; try when that has ended");
    else if (target->probe.status == GRPC_INTERNAL)
        end_badly(target, TARGET_FAILED, "the job's profiler failed, with status %d: %s", call->status, call->message);
    else
        end_badly(target, TARGET_FAILED,
                  "the job's profiler failed, with status %d: %s. An older one saves the file itself, so -o must name "
                  "a directory that the job can write to",
                  call->status, call->message);
}

static void read_profile(struct target *target, struct run_folder *folder)
{
    const char *file = run_folder_file(folder, target->address);
    struct stat status;
    bool job_saved_here = !target->reply.has_profile && lstat(file, &status) == 0 && S_ISREG(status.st_mode);

    if (target->reply.has_no_events) {
        if (job_saved_here)
            unlink(file);
        end_badly(target, TARGET_EMPTY, "%s",
                  target->has_host_events
                      ? "the capture is empty: the job ran nothing meanwhile. Try again, or with a longer --duration"
                      : "the capture is empty: only devices were traced, and none ran anything. That is all that is "
                        "safe to ask, since " DEVICES_ONLY_CAUSE ". " DEVICES_ONLY_CURES);
    } else if (!target->reply.has_profile && !job_saved_here) {
        end_badly(target, TARGET_KEPT_THE_FILE,
                  "the job is too old to send its profile, and saved it on its own disk, as %s:%s/%s/%s.xplane.pb. "
                  "Copy that here, or give -o a directory that both can reach",
                  target->address->host, folder->absolute_parent, folder->name, target->address->file_stem);
    } else {
        target->state = TARGET_CAPTURED;
        channel_close(&target->channel);
        if (job_saved_here)
            drop_draft(target);
    }
}

static void read_answer(struct target *target, struct run_folder *folder)
{
    const struct call *call = &target->profile;
    bool has_status = call->is_over && call->status != GRPC_NO_STATUS;

    if (ferror(target->reply.profile))
        cannot_save(target, folder);
    else if (has_status && call->status != GRPC_OK)
        read_refusal(target);
    else if (target->reply.damage || (has_status && !reply_end(&target->reply)))
        end_badly(target, TARGET_FAILED, "its reply is damaged: %s", target->reply.damage);
    else if (has_status)
        read_profile(target, folder);
    else if (call->is_over || *target->channel.failure)
        end_badly(target, TARGET_FAILED, "lost during the capture: %s. See whether the job still runs",
                  *target->channel.failure ? target->channel.failure : "it broke off the call");
}

void target_update(struct target *target, struct run_folder *folder)
{
    if (target->state == TARGET_GREETING)
        read_greeting(target);
    else if (target->state == TARGET_CAPTURING)
        read_answer(target, folder);
}

void target_time_out(struct target *target, int seconds)
{
    end_badly(target, TARGET_FAILED,
              target->channel.is_connected ? "connected, but had no answer in %d s. See whether the job is stopped"
                                           : "cannot connect in %d s. See whether the host is up, and the port open",
              seconds);
}

void target_give_up(struct target *target)
{
    end_badly(target, TARGET_FAILED, "given up before its profile came");
}

void target_publish(struct target *target, struct run_folder *folder)
{
    const char *file = run_folder_file(folder, target->address);

    if (target->draft) {
        int closed = fclose(target->reply.profile);

        target->reply.profile = NULL;
        if (closed != 0 || rename(target->draft, file) != 0) {
            cannot_save(target, folder);
            return;
        }
    }
    vec_push(&folder->files, file);
}

void target_free(struct target *target)
{
    call_free(&target->probe);
    call_free(&target->profile);
    call_free(&target->terminate);
}
