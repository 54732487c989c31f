/* remote.h - one job's part in a capture: what is safe to ask of it, and what its answer means. */
#ifndef REMOTE_H
#define REMOTE_H
#include "capture/channel.h"
#include "capture/run_folder.h"

enum remote_state {
    REMOTE_GREETING,
    REMOTE_READY,
    REMOTE_CAPTURING,
    /* The rest are ends. All but the first have a problem. */
    REMOTE_CAPTURED,
    REMOTE_EMPTY,
    REMOTE_BUSY,
    REMOTE_KEPT_THE_FILE,
    REMOTE_FAILED,
};

struct remote {
    const struct address *address;
    enum remote_state state;
    bool was_asked, has_host_events;
    struct error problem; /* starts with the address, and says what to do */

    struct channel channel;
    struct call probe, profile, terminate;
    struct reply reply;
    const char *draft;
};

static inline bool remote_has_ended(const struct remote *remote)
{
    return remote->state >= REMOTE_CAPTURED;
}

/* Connects, and finds out whether the job survives a request for host events. The remote must not move afterwards. */
void remote_greet(struct remote *remote, const struct address *address);
void remote_request(struct remote *remote, struct run_folder *folder, int64_t duration_ms, bool forces_host_events);

/* The job then stops tracing, and sends what it has. */
void remote_end_early(struct remote *remote, const struct run_folder *folder);

/* Moves on as far as the channel's calls have. */
void remote_update(struct remote *remote, struct run_folder *folder);
void remote_time_out(struct remote *remote, int seconds);
void remote_give_up(struct remote *remote);

/* Gives a captured profile its name, and lists it in the folder. */
void remote_publish(struct remote *remote, struct run_folder *folder);
void remote_free(struct remote *remote);

/* What to say of a job that was asked only for its devices' events. */
#define DEVICES_ONLY_CURES                                                                                             \
    "Use JAX 0.9 or later. Or add --host-events, if the job is TensorFlow, PyTorch/XLA or JAX 0.4, or has once run "   \
    "`with jax.profiler.trace(DIR): pass`"
#define DEVICES_ONLY_CAUSE "a request for host events hangs a job on JAX 0.5 to 0.8, which this may be"
#endif
