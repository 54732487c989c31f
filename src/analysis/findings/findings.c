#include "analysis/findings/findings.h"

#include <string.h>

#include "analysis/device/device_time.h"
#include "analysis/findings/finder.h"
#include "base/units.h"
#include "model/completeness.h"
#include "names/ops.h"

enum { VOTING_OPS = 1000 };

static int by_size(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;

    return a->recoverable_ps != b->recoverable_ps ? COMPARE(b->recoverable_ps, a->recoverable_ps)
                                                  : strcmp(a->message, b->message);
}

/* An op that says nothing has no vote. */
static enum caller framework_of(const struct op_table *ops)
{
    double votes_ps[CALLER_NONE + 1] = {0};
    enum caller most = CALLER_NONE;

    for (size_t i = 0; i < MIN(ops->count, VOTING_OPS); i++)
        votes_ps[op_caller(&ops->rows[i].op)] += (double)ops->rows[i].self_ps + 1;
    votes_ps[CALLER_NONE] = 0;
    for (enum caller caller = 0; caller < CALLER_NONE; caller++)
        most = votes_ps[caller] > votes_ps[most] ? caller : most;
    return most;
}

/* One step with a row for each device, from its first op to its last. It has none unless every host has its events. */
static const struct step_table *whole_capture(struct request *request)
{
    struct step_table *table = arena_new(request->arena, struct step_table, 1);
    VEC(struct step_row) rows = {0};
    bool has_events = true;

    for (size_t h = 0; h < request->run->hosts.count && !is_cancelled(request->progress); h++) {
        const struct host *host = request->run->hosts.items[h];

        if (!request_has_host(request, host))
            continue;
        has_events &= (host->has & HAS_EVENTS) && !host_has_unknown_work(host);
        for (size_t i = 0; has_events && i < host->processes.count; i++) {
            const struct process *process = &host->processes.items[i];

            if (!process->runs_ops || is_device(process) == request_ops(request)->on_host ||
                !request_has_process(request, process))
                continue;

            struct range span =
                range_clip(device_time(host, process)->span, request_device_range(request, host, process));

            if (!range_length(span))
                continue;
            vec_push(&rows, (struct step_row){.start_ps = span.from_ps + host->offset_ps,
                                              .duration_ps = range_length(span),
                                              .host = host,
                                              .process = process});
            split_steps(vec_last(&rows), 1);
        }
    }
    table->rows = arena_adopt(request->arena, rows.items);
    table->row_count = has_events ? rows.count : 0;
    table->step_count = table->row_count > 0;
    table->steps = arena_new(request->arena, struct run_step, 1);
    *table->steps = (struct run_step){.rows = table->rows, .row_count = table->row_count};
    return table;
}

static struct budget budget_of_ops(const struct op_table *ops)
{
    struct budget budget = {.whole_ps = ratio((double)ops->op_ps, (double)ops->devices)};

    for (size_t i = 0; i < ops->count; i++)
        budget.parts_ps[op_part(&ops->rows[i].op)] += (double)ops->rows[i].self_ps / (double)ops->devices;
    return budget;
}

static const char *note_on(const struct finder *in, bool sees_devices)
{
    if (!in->steps->step_count)
        return in->ops->count ? "there are no steps or events, so only the ops are judged, over the whole capture"
                              : "there are no ops to judge in this scope";
    if (!sees_devices)
        return "the devices were not traced, so only waits for input and compiles are judged";
    if (!in->steps->kind_count)
        return in->found.count ? "there are no steps, so times are of the whole capture, for each device"
                               : "no problem takes 5% of the capture, which has no steps";
    if (in->found.count)
        return NULL;

    const struct step_kind *kind = in->steps->kinds;
    double computing = ratio((double)kind->parts_ps[STEP_COMPUTE], (double)kind->whole_ps);

    return arena_printf(in->request->arena,
                        "no cause that can be named takes 5%% of a step; short waits, up to 0.25 ms, are not judged%s",
                        computing > 0.5 ? arena_printf(in->request->arena, ". Compute takes %s, so see the top ops",
                                                       format_share(computing).text)
                                        : "");
}

/* The run has devices, but only its hosts' ops were recorded. */
static bool devices_went_untraced(const struct run *run)
{
    bool has_devices = false;

    for (size_t h = 0; h < run->hosts.count; h++) {
        for (size_t i = 0; i < run->hosts.items[h]->processes.count; i++) {
            const struct process *process = &run->hosts.items[h]->processes.items[i];

            if (is_device(process) && process->runs_ops)
                return false;
            has_devices |= process->kind <= PROCESS_GPU;
        }
    }
    return has_devices;
}

bool step_part_is_known(const struct run *run, const struct host *host, enum step_part part)
{
    if (devices_went_untraced(run))
        return part == STEP_INPUT || part == STEP_COMPILE;
    return part > STEP_COLLECTIVE || !host->stored.compute_has_collectives;
}

static void find_in_steps(struct finder *in, bool sees_devices)
{
    if (in->steps->kind_count && in->request->run->hosts.count > 1)
        find_straggler(in);
    find_input(in);
    find_compiles(in);
    if (!sees_devices)
        return;
    find_checkpoints(in);
    find_syncs(in);
    find_collectives(in);
    find_dispatch(in);
    find_stalls(in);
    if (in->steps->kind_count)
        find_outliers(in);
}

static void find_in_ops(struct finder *in)
{
    find_offload(in);
    find_donation(in);
    if (in->steps->step_count)
        find_copies(in);
    find_wasteful_ops(in, find_precision(in));
}

struct findings findings_compute(struct request *request)
{
    struct finder in = {
        .request = request, .steps = request_steps(request), .ops = request_ops(request), .counts_partial = true};
    bool sees_devices = !devices_went_untraced(request->run);

    if (!in.steps->step_count || (!in.ops->count && in.steps->rows->process && !host_is_summary(in.steps->rows->host)))
        in.steps = whole_capture(request);
    for (size_t i = 0; i < in.steps->step_count; i++)
        in.counts_partial &= in.steps->steps[i].partial;
    in.framework = framework_of(in.ops);
    if (in.steps->step_count) {
        in.left = in.mean = finder_mean_step(&in, NULL);
        find_in_steps(&in, sees_devices);
    } else if (in.ops->count && !in.ops->has_only_shares) {
        in.left = in.mean = budget_of_ops(in.ops);
    }
    if (sees_devices)
        find_in_ops(&in);
    find_undonated_state(&in);
    replay_cures(&in);
    vec_sort(&in.found, by_size);
    if (in.steps->step_count && sees_devices)
        find_unexplained(&in);
    for (size_t i = 0; i < in.found.count; i++) {
        in.found.items[i].rank = (int64_t)i + 1;
        in.found.items[i].basis = in.found.items[i].is_replayed ? "replay" : "upper bound";
    }
    return (struct findings){arena_adopt(request->arena, in.found.items), in.found.count, note_on(&in, sees_devices)};
}
