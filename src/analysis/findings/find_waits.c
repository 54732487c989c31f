/* Findings on the time in which the device waits for its host. */
#include <inttypes.h>

#include "analysis/findings/finder.h"
#include "analysis/steps/usual_cause.h"
#include "names/calls.h"

/* " in next_batch": the call that most of this part's idle time passes in; "" if none is known. */
static const char *in_usual_cause(struct finder *in, enum step_part part, double part_ps)
{
    double host_steps = 0;

    for (const struct step_row *row = in->steps->rows; row < in->steps->rows + in->steps->row_count; row++)
        host_steps += row == in->steps->rows || row->host != row[-1].host || row->series != row[-1].series;

    const char *call = usual_cause(in->request, part, part_ps * host_steps / 2);

    if (!call)
        return "";

    struct slice name = call_without_detail(call_short_name(call));

    return arena_printf(in->request->arena, " in %.*s", (int)MIN(name.length, LONGEST_NAME), name.start);
}

static const struct run_step *step_with_most(const struct finder *in, enum step_part part)
{
    const struct run_step *most = in->steps->steps;

    for (const struct run_step *step = most; step < in->steps->steps + in->steps->step_count; step++)
        most = step->parts_ps[part] > most->parts_ps[part] ? step : most;
    return most;
}

void find_waits(struct finder *in)
{
    struct arena *arena = in->request->arena;
    double input_ps = finder_take(in, STEP_INPUT, INFINITY),
           copying_ps = finder_take(in, STEP_TRANSFER, in->left.to_device_ps);
    double compile_ps = finder_take(in, STEP_COMPILE, INFINITY);

    if (finder_wait_matters(in, input_ps + copying_ps))
        finder_add(in, "input", input_ps + copying_ps, "input",
                   copying_ps > input_ps
                       ? "Steps wait while their input is copied to the device: copy the next batch during the step."
                       : arena_printf(arena, "Steps wait for input%s: prefetch it, or load it in parallel.",
                                      in_usual_cause(in, STEP_INPUT, input_ps)));
    if (finder_wait_matters(in, compile_ps))
        finder_add(in, "compile", compile_ps, "tf-functions",
                   arena_printf(arena,
                                "Steps wait for the compiler, longest in step %" PRId64
                                ": keep shapes, types and static arguments fixed.",
                                step_with_most(in, STEP_COMPILE)->number));
}

void find_syncs(struct finder *in)
{
    struct arena *arena = in->request->arena;
    double sync_ps = 0;

    for (enum step_part part = STEP_LAUNCH; part < STEP_PARTS; part++)
        sync_ps += fmin(in->left.after_sync_ps[part], in->left.parts_ps[part]);
    if (finder_wait_matters(in, sync_ps)) {
        for (enum step_part part = STEP_LAUNCH; part < STEP_PARTS; part++)
            finder_take(in, part, in->left.after_sync_ps[part]);
        finder_add(in, "sync", sync_ps, "gaps",
                   arena_printf(arena, "The host waits for the device, then leaves it idle%s: read results less often.",
                                in_usual_cause(in, STEP_HOST, sync_ps)));
    }
}

void find_stalls(struct finder *in)
{
    const struct {
        enum step_part part;
        const char *kind, *pane, *opening, *advice;
    } rules[] = {
        {STEP_TRANSFER, "transfer", "steps", "No compute hides the copies",
         "keep the data on the device, or copy it on another stream"},
        {STEP_LAUNCH, "launch", "gaps", "Work is launched more slowly than it runs",
         "fuse small ops, use CUDA graphs, or enlarge the batch"},
        {STEP_HOST, "host", "gaps", "The device idles while the host is busy",
         "do less there, or do it on another thread"},
    };

    for (size_t i = 0; i < COUNT(rules); i++) {
        double time_ps = in->left.parts_ps[rules[i].part];

        if (rules[i].part < STEP_INPUT ? finder_matters(in, time_ps) : finder_wait_matters(in, time_ps))
            finder_add(in, rules[i].kind, finder_take(in, rules[i].part, INFINITY), rules[i].pane,
                       arena_printf(in->request->arena, "%s%s: %s.", rules[i].opening,
                                    rules[i].part == STEP_HOST ? in_usual_cause(in, STEP_HOST, time_ps) : "",
                                    rules[i].advice));
    }
}
