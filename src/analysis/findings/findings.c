#include "analysis/findings/findings.h"

#include <string.h>

#include "analysis/findings/finder.h"

static int by_size(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;

    return a->recoverable_ps != b->recoverable_ps ? COMPARE(b->recoverable_ps, a->recoverable_ps)
                                                  : strcmp(a->message, b->message);
}

static void add_unexplained(struct finder *in)
{
    bool is_queued = in->left.untraced_ps < in->left.parts_ps[STEP_OTHER] / 2;

    finder_add(in, "unexplained", in->left.parts_ps[STEP_OTHER], is_queued ? "timeline" : "gaps",
               is_queued ? "The device idles between ops that were already launched, and nothing traced says why."
                         : "The device idles while its host waits or is in no traced call; nothing says why.");
}

static const char *note_on(const struct finder *in, bool has_steps, bool sees_devices)
{
    if (!has_steps && !request_ops(in->request)->count)
        return "there are no steps or ops to judge in this scope";
    if (!has_steps)
        return "there are no steps, so only the ops are judged, over the whole capture";
    if (!sees_devices)
        return "the devices were not traced, so only waits for input and compiles are judged";
    return in->found.count ? NULL : "no problem takes 5% of a step; waits under 0.25 ms are not judged";
}

static bool has_devices(const struct run *run)
{
    for (size_t h = 0; h < run->hosts.count; h++)
        if (run->hosts.items[h]->processes.count && run->hosts.items[h]->processes.items->kind <= PROCESS_GPU)
            return true;
    return false;
}

struct findings findings_compute(struct request *request)
{
    struct finder in = {.request = request, .steps = request_steps(request), .counts_partial = true};
    const struct op_table *ops = request_ops(request);
    bool sees_devices = !ops->on_host || !has_devices(request->run);
    bool has_steps =
        in.steps->step_count && (ops->count || !in.steps->rows->process || host_is_summary(in.steps->rows->host));

    for (size_t i = 0; i < in.steps->step_count; i++)
        in.counts_partial &= in.steps->steps[i].partial;
    if (has_steps) {
        in.left = finder_mean_step(&in, NULL);
        if (request->run->hosts.count > 1)
            find_straggler(&in);
        find_waits(&in);
        if (sees_devices) {
            find_syncs(&in);
            find_collectives(&in);
            find_stalls(&in);
            find_outliers(&in);
        }
    } else if (ops->count && !ops->has_only_shares) {
        in.left.whole_ps = in.left.parts_ps[STEP_COMPUTE] = (double)ops->op_ps / (double)ops->devices;
    }
    find_wasteful_ops(&in, ops);
    vec_sort(&in.found, by_size);
    if (has_steps && sees_devices && in.steps->rows->process && finder_wait_matters(&in, in.left.parts_ps[STEP_OTHER]))
        add_unexplained(&in);
    for (size_t i = 0; i < in.found.count; i++)
        in.found.items[i].rank = (int64_t)i + 1;
    return (struct findings){arena_adopt(request->arena, in.found.items), in.found.count,
                             note_on(&in, has_steps, sees_devices)};
}
