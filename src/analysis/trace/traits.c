#include "analysis/trace/traits.h"

#include "analysis/trace/steps.h"

static enum caller host_caller(const struct host *host)
{
    enum { SAMPLES = 256 };
    size_t votes[CALLER_NONE + 1] = {0};
    enum caller most = CALLER_NONE;

    for (size_t i = 0; i < host->ops.count; i += host->ops.count / SAMPLES + 1)
        votes[op_caller(&host->ops.items[i])]++;
    /* Only its snapshots list segments. */
    votes[CALLER_PYTORCH] +=
        host->segments.count || (host->failures.count && host->failures.items->framework == IN_PYTORCH);
    votes[CALLER_NONE] = 0;
    for (enum caller caller = 0; caller < CALLER_NONE; caller++)
        most = votes[caller] > votes[most] ? caller : most;
    return most;
}

enum caller run_caller(const struct run *run)
{
    enum caller caller = CALLER_NONE;

    for (size_t i = 0; i < run->hosts.count && caller == CALLER_NONE; i++)
        caller = host_caller(run->hosts.items[i]);
    return caller;
}

static unsigned when(bool holds, unsigned traits)
{
    return holds ? traits : 0;
}

static unsigned op_traits(const struct op *op)
{
    return when(op->cost.basis != COST_UNKNOWN, RUN_COSTS) | when(*op->source, RUN_SOURCES) |
           when(*op->stack, RUN_STACKS) | when(op->role == ROLE_COLLECTIVE, RUN_COLLECTIVES) |
           when(*op->program, RUN_FUNCTIONS) | RUN_OPS | RUN_TIMES;
}

static unsigned label_traits(const struct label *label, unsigned known)
{
    struct slice function;

    return when(label->flags & LABEL_NAMED_MARKER, RUN_SERVING) |
           when(!(known & RUN_FUNCTIONS) && compiled_function_in(label->name, &function) != CALLER_NONE, RUN_FUNCTIONS);
}

static unsigned track_traits(const struct host *host, const struct track *track)
{
    return when(track->event_count, RUN_EVENTS | RUN_TIMES) | when(track->role == TRACK_COUNTER, RUN_COUNTERS) |
           when(track_has_tag(track, TAG_ITERATOR), RUN_PIPELINES) |
           when(track_has_tag(track, TAG_FUNCTION_CALL), RUN_FUNCTIONS) |
           when(track_has_tag(track, TAG_FLOPS) || track_has_tag(track, TAG_MODEL_FLOPS), RUN_COSTS) |
           when(track_process(host, track)->kind == PROCESS_GPU, RUN_KERNELS);
}

static unsigned stored_traits(const struct host *host)
{
    const struct stored *stored = &host->stored;
    const struct steps *steps = host_is_summary(host) ? host_steps(host) : NULL;

    return when(steps || stored->steps.count, RUN_TIMES) | when(stored->kernels.count, RUN_KERNELS) |
           when(steps && steps->all.count && steps->all.items->load.is_served, RUN_SERVING) |
           when(stored->functions.count, RUN_FUNCTIONS) | when(stored->iterators.count, RUN_PIPELINES) |
           when(stored->collectives.count, RUN_COLLECTIVES) | when(stored->heaps.count, RUN_PLAN) |
           when(stored->peak_blocks.count, RUN_SNAPSHOTS) | when(stored->nodes.count, RUN_PROGRAMS);
}

static unsigned host_traits(const struct host *host)
{
    /* An op's cost, line and stack may be in its program alone. */
    unsigned traits = when(host->programs.count, RUN_PROGRAMS | RUN_PLAN | RUN_COSTS | RUN_SOURCES | RUN_STACKS) |
                      when(host->has_collectives, RUN_COLLECTIVES) | when(host->metrics.count, RUN_COUNTERS) |
                      when(host_has_snapshots(host), RUN_SNAPSHOTS) | when(host->segments.count, RUN_SEGMENTS) |
                      when(host->failures.count, RUN_FAILURES) | stored_traits(host);

    for (size_t i = 0; i < host->ops.count; i++)
        traits |= op_traits(&host->ops.items[i]);
    for (size_t i = 0; i < host->labels.count; i++)
        traits |= label_traits(&host->labels.items[i], traits);
    for (size_t i = 0; i < host->tracks.count; i++)
        traits |= track_traits(host, &host->tracks.items[i]);
    return traits;
}

unsigned run_traits(const struct run *run)
{
    unsigned traits = when(run->baseline, RUN_BASELINE) | when(run_caller(run) == CALLER_PYTORCH, RUN_PYTORCH);
    size_t devices = 0, hosts = 0;

    for (size_t h = 0; h < run->hosts.count; h++) {
        const struct host *host = run->hosts.items[h];

        traits |= host_traits(host);
        hosts += host->tracks.count > 0;
        for (size_t i = 0; i < host->processes.count; i++)
            devices += is_device(&host->processes.items[i]) && host->processes.items[i].runs_ops;
    }
    return traits | when(traits & (RUN_PLAN | RUN_SNAPSHOTS), RUN_MEMORY) | when(devices, RUN_DEVICE) |
           when(devices > 1 || hosts > 1, RUN_MANY_DEVICES) | when(hosts > 1, RUN_MANY_HOSTS);
}
