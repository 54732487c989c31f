/* Findings on the time in which the device waits for its host. */
#include <inttypes.h>

#include "analysis/findings/cures.h"
#include "analysis/findings/finder.h"
#include "analysis/steps/functions.h"
#include "analysis/steps/tf_data.h"
#include "base/units.h"
#include "names/iterators.h"
#include "names/scopes.h"

#define HOST_PARTS (1U << STEP_LAUNCH | 1U << STEP_HOST | 1U << STEP_OTHER)
/* A call with less of a finding's time than this would only mislead. */
#define SMALLEST_CAUSE 0.2

enum { FEWEST_SHORT_GAPS = 4 };

/* Explaining every step is costly, so ask only once a wait matters. */
static const struct usual_causes *finder_causes(struct finder *in)
{
    if (!in->has_causes)
        in->causes = usual_causes(in->request, in->steps, in->counts_partial);
    in->has_causes = true;
    return &in->causes;
}

/* The parts are a bit each. */
static double time_in(const double times_ps[STEP_PARTS], unsigned parts)
{
    double sum_ps = 0;

    for (size_t part = 0; part < STEP_PARTS; part++)
        sum_ps += parts >> part & 1 ? times_ps[part] : 0;
    return sum_ps;
}

static const char *call_name(const struct finder *in, const char *call)
{
    return name_in_sentence(call_without_detail(call_short_name(call)), in->request->arena);
}

struct blame {
    const char *call;  /* NULL if none stands out */
    const char *words; /* " in next_batch" if most of the time passes there, ", partly in next_batch", or "" */
};

static struct blame blame_for(struct finder *in, unsigned parts, double time_ps)
{
    const struct usual_causes *causes = finder_causes(in);
    const char *call = NULL;
    double most_ps = SMALLEST_CAUSE * time_ps;

    for (size_t i = 0; i < causes->count; i++) {
        if (time_in(causes->items[i].parts_ps, parts) > most_ps) {
            most_ps = time_in(causes->items[i].parts_ps, parts);
            call = causes->items[i].name;
        }
    }
    return (struct blame){call, call ? arena_printf(in->request->arena, "%s in %s",
                                                    most_ps < time_ps / 2 ? ", partly" : "", call_name(in, call))
                                     : ""};
}

static const char *idles(const struct finder *in)
{
    return in->ops->on_host ? "No op runs" : "The device idles";
}

/* An older trace does not link a pipeline's calls. The stages that only hand over wait for the others, so of those
 * others, the one with most time of its own is the slowest. */
static const char *busiest_stage(struct finder *in)
{
    struct op_totals ops = op_totals_of(in->request, true, in->request->arena);

    for (const struct op_total *total = ops.items; total && total < ops.items + ops.count; total++)
        if (op_is_iterator(total->op) && !iterator_feeds_device(total->op->name) &&
            !iterator_kind_of(chain_last(total->op->name))->only_hands_over)
            return total->op->name;
    return NULL;
}

/* The calls in which tf.data waits say little, but its slowest stage is known. */
static const char *describe_input_wait(struct finder *in, double waiting_ps, double time_ps)
{
    struct arena *arena = in->request->arena;
    struct pipelines pipelines = pipelines_compute(in->request);
    bool is_tensorflow = in->framework == CALLER_TENSORFLOW;
    const char *stage = pipelines.count ? pipelines.rows->bottleneck : is_tensorflow ? busiest_stage(in) : NULL;
    const char *cure = !stage            ? NULL
                       : pipelines.count ? pipelines.rows->advice
                                         : iterator_kind_of(chain_last(stage))->advice;
    const char *place = is_tensorflow || stage ? "" : blame_for(in, 1U << STEP_INPUT, waiting_ps).words;

    if (stage)
        place = arena_printf(arena, " from tf.data, whose slowest stage is %s",
                             name_in_sentence(slice_of(chain_last(stage)), arena));
    return arena_printf(arena, "%s for input%s (%s): %s.", in->steps->kind_count ? "Steps wait" : "The device waits",
                        place, finder_share(in, time_ps), cure ? cure : cure_for(CURE_INPUT, in->framework));
}

/* With no steps, a copy to the device may as well be of the weights. */
void find_input(struct finder *in)
{
    struct arena *arena = in->request->arena;
    double waiting_ps = in->left.parts_ps[STEP_INPUT];
    double copying_ps = in->steps->kind_count ? fmin(in->left.to_device_ps, in->left.parts_ps[STEP_TRANSFER]) : 0;

    if (!finder_wait_matters(in, waiting_ps + copying_ps))
        return;

    double time_ps = finder_take(in, STEP_INPUT, waiting_ps) + finder_take(in, STEP_TRANSFER, copying_ps);
    bool is_pageable = copies_are_pageable(in);

    in->left.to_device_ps -= copying_ps;
    finder_add(in, "input", time_ps, "input",
               copying_ps > waiting_ps
                   ? arena_printf(arena, "Copying input to the device%s takes %s: %s.",
                                  is_pageable ? " from pageable memory" : "", finder_share(in, time_ps),
                                  cure_for(is_pageable ? CURE_PIN : CURE_COPY_AHEAD, in->framework))
                   : describe_input_wait(in, waiting_ps, time_ps));
}

void find_compiles(struct finder *in)
{
    struct arena *arena = in->request->arena;
    const struct run_step *worst = in->steps->steps;

    if (!finder_wait_matters(in, in->left.parts_ps[STEP_COMPILE]))
        return;
    for (const struct run_step *step = worst; step < in->steps->steps + in->steps->step_count; step++)
        worst = step->parts_ps[STEP_COMPILE] > worst->parts_ps[STEP_COMPILE] ? step : worst;

    struct function_table functions = functions_compute(in->request);
    const char *function =
        functions.count && functions.rows->compiles && functions.rows->framework ? functions.rows->name : NULL;
    double time_ps = finder_take(in, STEP_COMPILE, INFINITY);

    finder_add(in, "compile", time_ps, "compiles",
               arena_printf(arena, "Compiling%s%s takes %s%s: %s.", function ? " " : "",
                            function ? name_in_sentence(slice_of(function), arena) : "", finder_share(in, time_ps),
                            in->steps->kind_count
                                ? arena_printf(arena, ", and %s of step %" PRId64,
                                               format_time(worst->parts_ps[STEP_COMPILE]).text, worst->number)
                                : "",
                            cure_for(CURE_COMPILE, in->framework)));
}

/* Takes nothing unless what is left of those times matters. */
static double take_wait(struct finder *in, const double wanted_ps[STEP_PARTS])
{
    double time_ps = 0;

    for (enum step_part part = 0; part < STEP_PARTS; part++)
        time_ps += fmin(wanted_ps[part], in->left.parts_ps[part]);
    if (!finder_wait_matters(in, time_ps))
        return 0;
    for (enum step_part part = 0; part < STEP_PARTS; part++)
        finder_take(in, part, wanted_ps[part]);
    in->left.untraced_ps = fmax(in->left.untraced_ps - wanted_ps[STEP_OTHER], 0);
    return time_ps;
}

/* A save starts by waiting for the device, so it goes before the syncs. */
void find_checkpoints(struct finder *in)
{
    double saving_ps[STEP_PARTS] = {0}, most_ps = 0;
    const char *call = NULL;

    if (!finder_wait_matters(in, time_in(in->left.parts_ps, HOST_PARTS)))
        return;

    const struct usual_causes *causes = finder_causes(in);

    for (const struct usual_cause *cause = causes->items; cause && cause < causes->items + causes->count; cause++) {
        if (!call_saves_checkpoint(cause->name))
            continue;
        for (enum step_part part = STEP_LAUNCH; part < STEP_PARTS; part++)
            saving_ps[part] = fmin(saving_ps[part] + cause->parts_ps[part], in->left.parts_ps[part]);
        call = time_in(cause->parts_ps, HOST_PARTS) > most_ps ? cause->name : call;
        most_ps = fmax(most_ps, time_in(cause->parts_ps, HOST_PARTS));
    }

    double time_ps = take_wait(in, saving_ps);

    if (!call || time_ps <= 0)
        return;
    for (enum step_part part = STEP_LAUNCH; part < STEP_PARTS; part++)
        in->left.after_sync_ps[part] = fmax(in->left.after_sync_ps[part] - saving_ps[part], 0);
    /* No later finding is to name these calls. */
    for (size_t i = 0; i < causes->count; i++)
        if (call_saves_checkpoint(causes->items[i].name))
            memset(causes->items[i].parts_ps, 0, sizeof causes->items[i].parts_ps);
    finder_add(in, "checkpoint", time_ps, "gaps",
               arena_printf(in->request->arena, "%s for %s while checkpoints are written in %s: %s.", idles(in),
                            finder_share(in, time_ps), call_name(in, call), cure_for(CURE_CHECKPOINT, in->framework)));
}

void find_syncs(struct finder *in)
{
    double time_ps = take_wait(in, in->left.after_sync_ps);

    if (time_ps > 0)
        finder_add(in, "sync", time_ps, "gaps",
                   arena_printf(in->request->arena, "The host waits for the device, then leaves it idle for %s%s: %s.",
                                finder_share(in, time_ps),
                                blame_for(in, 1U << STEP_LAUNCH | 1U << STEP_HOST, time_ps).words,
                                cure_for(CURE_SYNC, in->framework)));
}

static bool replays_graphs(const struct host *host)
{
    for (size_t i = 0; i < host->labels.count; i++)
        if (call_launches_graph(host->labels.items[i].name))
            return true;
    return false;
}

static const char *cure_of_dispatch(const struct finder *in)
{
    if (in->ops->on_host)
        return cure_for(CURE_CPU_DISPATCH, in->framework);
    return in->framework == CALLER_PYTORCH && replays_graphs(in->steps->rows->host)
               ? "graphs are in use already, so capture more of the step in them, or enlarge the batch"
               : cure_for(CURE_DISPATCH, in->framework);
}

/* Untraced time in short gaps is the interpreter's, as long as the host is seen at work in them too. */
void find_dispatch(struct finder *in)
{
    double gaps = in->left.short_gaps, all_ps = time_in(in->left.short_gaps_ps, HOST_PARTS);
    bool is_seen = in->left.short_gaps_ps[STEP_OTHER] < 0.75 * all_ps;
    double time_ps = gaps >= FEWEST_SHORT_GAPS && is_seen ? take_wait(in, in->left.short_gaps_ps) : 0;

    if (time_ps > 0)
        finder_add(in, "dispatch", time_ps, "gaps",
                   arena_printf(in->request->arena,
                                "Ops run faster than the host launches them, with %s gaps of about %s%s: %s.",
                                format_count(round_capped(gaps)).text, format_time(round_capped(all_ps / gaps)).text,
                                in->steps->kind_count ? " in a step" : "", cure_of_dispatch(in)));
}

static const char *cure_of_stall(const struct finder *in, enum step_part part, const char *call)
{
    enum driver_call driver = call ? driver_call_of(call) : DRIVER_NONE;

    if (driver == DRIVER_ALLOCATES)
        return "the driver is starting or allocating, so warm up first and keep sizes fixed";
    if (driver == DRIVER_LOADS)
        return "kernels are loaded when first used, so warm up first";
    if (driver == DRIVER_COPIES)
        return "that copy blocks the host, so make it asynchronous, with pinned memory";
    if (driver == DRIVER_LAUNCHES && in->mean.short_gaps_ps[part] < in->mean.parts_ps[part] / 2)
        return "a kernel's first launch also loads it, so warm up first";
    if (part == STEP_LAUNCH)
        return cure_for(CURE_LAUNCH, in->framework);
    return call ? "do less there, or do it while the ops run"
                : "no one call stands out, but the Idle pane and the gaps report list them";
}

void find_stalls(struct finder *in)
{
    for (enum step_part part = STEP_LAUNCH; part <= STEP_HOST; part++) {
        double time_ps = in->left.parts_ps[part];

        if (!finder_wait_matters(in, time_ps))
            continue;

        /* A call's time includes that in short gaps, so it is set against those too. */
        struct blame blame =
            blame_for(in, 1U << part, fmin(time_ps + in->mean.short_gaps_ps[part], in->mean.parts_ps[part]));

        finder_add(in, step_part_names[part], finder_take(in, part, time_ps), "gaps",
                   arena_printf(in->request->arena, "%s for %s while %s%s: %s.", idles(in), finder_share(in, time_ps),
                                part == STEP_LAUNCH ? "work is being launched" : "the host is busy", blame.words,
                                cure_of_stall(in, part, blame.call)));
    }
}

void find_unexplained(struct finder *in)
{
    struct arena *arena = in->request->arena;
    double time_ps = in->left.parts_ps[STEP_OTHER];
    bool is_queued = in->left.untraced_ps < time_ps / 2;

    /* With no cure to offer, it must stand out from the mean step too. */
    if (!finder_wait_matters(in, time_ps) || time_ps < SMALLEST_SHARE * in->mean.whole_ps)
        return;

    if (!in->steps->rows->process) {
        finder_add(in, "unexplained", finder_take(in, STEP_OTHER, time_ps), "steps",
                   arena_printf(arena, "%s for %s; saved results do not say why, so open the capture's own events.",
                                idles(in), finder_share(in, time_ps)));
        return;
    }

    const char *call = is_queued ? "" : blame_for(in, 1U << STEP_OTHER, time_ps).words;
    const char *when = is_queued          ? " between ops that were already launched"
                       : *call            ? arena_printf(arena, " while the host waits%s", call)
                       : in->ops->on_host ? ""
                                          : " with nothing queued";

    finder_add(
        in, "unexplained", finder_take(in, STEP_OTHER, time_ps), is_queued ? "timeline" : "gaps",
        arena_printf(arena, "%s for %s%s; nothing traced says why.", idles(in), finder_share(in, time_ps), when));
}
