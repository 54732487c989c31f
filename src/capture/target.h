/* target.h - one job's part in a capture: what is safe to ask of it, and what its answer means. */
#ifndef TARGET_H
#define TARGET_H
#include "capture/channel.h"
#include "capture/run_folder.h"

enum target_state {
    TARGET_GREETING,
    TARGET_READY,
    TARGET_CAPTURING,
    /* The rest are ends. All but the first have a problem. */
    TARGET_CAPTURED,
    TARGET_EMPTY,
    TARGET_BUSY,
    TARGET_KEPT_THE_FILE,
    TARGET_FAILED,
};

struct target {
    const struct address *address;
    enum target_state state;
    bool has_host_events;
    struct error problem; /* starts with the address, and says what to do */

    struct channel channel;
    struct call probe, profile, terminate;
    struct reply reply;
    const char *draft;
};

static inline bool target_has_ended(const struct target *target)
{
    return target->state >= TARGET_CAPTURED;
}

/* Connects, and finds out whether the job survives a request for host events. The target must not move afterwards. */
void target_greet(struct target *target, const struct address *address);
void target_request(struct target *target, struct run_folder *folder, int64_t duration_ms, bool forces_host_events);

/* The job then stops tracing, and sends what it has. */
void target_end_early(struct target *target, const struct run_folder *folder);

/* Moves on as far as the channel's calls have. */
void target_update(struct target *target, struct run_folder *folder);
void target_time_out(struct target *target, int seconds);
void target_give_up(struct target *target);

/* Gives a captured profile its name, and lists it in the folder. */
void target_publish(struct target *target, struct run_folder *folder);
void target_free(struct target *target);

/* What to say of a job that was asked only for its devices' events. */
#define DEVICES_ONLY_CURES                                                                                             \
    "Use JAX 0.9 or later. Or add --host-events, if the job is TensorFlow, PyTorch/XLA or JAX 0.4, or has once run "   \
    "`with jax.profiler.trace(DIR): pass`"
#define DEVICES_ONLY_CAUSE "a request for host events hangs a job on JAX 0.5 to 0.8, which this may be"
#endif
