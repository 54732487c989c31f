/* A budget starts as the parts of the mean step. Each rule takes its claim out of it, so none can be made twice. */
#include "analysis/findings/findings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/comms/stragglers.h"
#include "analysis/ops/op_table.h"
#include "analysis/steps/gaps.h"
#include "analysis/steps/step_table.h"
#include "analysis/steps/usual_cause.h"
#include "base/builder.h"
#include "base/text.h"
#include "base/units.h"
#include "model/tiling.h"
#include "names/calls.h"
#include "names/kernels.h"
#include "names/ops.h"

#define SMALLEST_SHARE 0.05
/* A shorter wait for the host may be the tracer's own cost. */
#define SHORTEST_WAIT_PS 2.5e8
#define OUTLIER_FACTOR 1.5
#define FAR_FROM_ROOF 0.3
#define WITHIN_REACH 0.5

enum { LONGEST_NAME = 60 };

struct budget {
    double parts_ps[STEP_PARTS], after_sync_ps[STEP_PARTS];
    double to_device_ps, untraced_ps, copies_ps, whole_ps, rows;
};

struct finder {
    struct request *request;
    const struct step_table *steps;
    bool counts_partial;
    struct budget left;
    VEC(struct finding) found;
};

static bool is_counted(const struct finder *in, const struct run_step *step)
{
    return !step->partial || in->counts_partial;
}

/* Over all hosts if it is NULL. */
static struct budget mean_step(const struct finder *in, const struct host *host)
{
    struct budget sum = {0};

    for (const struct run_step *step = in->steps->steps; step < in->steps->steps + in->steps->step_count; step++) {
        for (const struct step_row *row = step->rows; is_counted(in, step) && row < step->rows + step->row_count;
             row++) {
            if (host && row->host != host)
                continue;
            for (size_t part = 0; part < STEP_PARTS; part++)
                sum.parts_ps[part] += (double)row->parts_ps[part];
            for (size_t i = 0; i < COUNT(row->after_sync_ps); i++)
                sum.after_sync_ps[STEP_LAUNCH + i] += (double)row->after_sync_ps[i];
            for (size_t direction = DIRECTION_TO_DEVICE; direction < DIRECTION_COUNT; direction++)
                sum.copies_ps += (double)MAX(row->copies[direction].time_ps, 0);
            sum.to_device_ps += (double)row->to_device_ps;
            sum.untraced_ps += (double)row->untraced_ps;
            sum.rows++;
        }
    }

    double rows = fmax(sum.rows, 1);

    for (size_t part = 0; part < STEP_PARTS; part++) {
        sum.whole_ps += sum.parts_ps[part] /= rows;
        sum.after_sync_ps[part] /= rows;
    }
    sum.to_device_ps /= rows;
    sum.copies_ps /= rows;
    sum.untraced_ps /= rows;
    return sum;
}

static double take(struct finder *in, enum step_part part, double wanted_ps)
{
    double taken_ps = CLAMP(wanted_ps, 0, in->left.parts_ps[part]);

    in->left.parts_ps[part] -= taken_ps;
    return taken_ps;
}

static bool matters(const struct finder *in, double time_ps)
{
    /* One long compilation must not hide all else. */
    double usual_ps =
        in->steps->kind_count ? fmin(in->left.whole_ps, (double)in->steps->kinds->median_ps) : in->left.whole_ps;

    return time_ps > 0 && time_ps >= SMALLEST_SHARE * usual_ps;
}

static bool wait_matters(const struct finder *in, double time_ps)
{
    return matters(in, time_ps) && time_ps >= SHORTEST_WAIT_PS;
}

static struct finding *add(struct finder *in, const char *kind, double time_ps, const char *pane, const char *message)
{
    vec_push(&in->found,
             (struct finding){kind, message, arena_printf(in->request->arena, "--pane %s", pane), 0,
                              round_capped(time_ps), ratio(time_ps, in->left.whole_ps), pane, .step = UNKNOWN});
    return vec_last(&in->found);
}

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

/* The others' wait is part of their collectives. The late host's own delay is in the parts where it exceeds them. */
static void find_straggler(struct finder *in)
{
    struct query query = in->request->query;
    struct request unfiltered;
    struct error checked_before;

    pattern_set(query.scope.filter, "");
    pattern_set(query.scope.host, "");
    request_open(&unfiltered, in->request->run, &query, in->request->arena, in->request->progress, &checked_before);

    struct stragglers late = stragglers_compute(&unfiltered);

    request_close(&unfiltered, &checked_before);
    if (!late.host_count || !wait_matters(in, (double)late.steady_ps))
        return;

    struct budget own = mean_step(in, late.hosts->host);
    double own_share = own.rows / in->left.rows, excess_ps = 0,
           time_ps = take(in, STEP_COLLECTIVE, (double)late.steady_ps * (1 - own_share));

    for (size_t part = 0; part < STEP_PARTS; part++)
        excess_ps += own.parts_ps[part] =
            part == STEP_COLLECTIVE ? 0 : fmax(own.parts_ps[part] - in->left.parts_ps[part], 0);
    /* With only the late host in scope, there is nothing for it to exceed. */
    if (own_share >= 1)
        excess_ps = own.parts_ps[STEP_HOST] = 1;
    for (enum step_part part = 0; excess_ps > 0 && part < STEP_PARTS; part++) {
        double taken_ps = take(in, part, (double)late.steady_ps * own_share * own.parts_ps[part] / excess_ps);

        in->left.after_sync_ps[part] = fmax(in->left.after_sync_ps[part] - taken_ps, 0);
        time_ps += taken_ps;
    }
    if (matters(in, time_ps))
        add(in, "straggler", time_ps, "stragglers",
            arena_printf(in->request->arena,
                         "The other hosts wait for %s, which is late in %s: take that off the host, or replace it.",
                         late.hosts->host_name,
                         call_short_name(late.hosts->doing ? late.hosts->doing : "its own ops")));
}

static const struct run_step *step_with_most(const struct finder *in, enum step_part part)
{
    const struct run_step *most = in->steps->steps;

    for (const struct run_step *step = most; step < in->steps->steps + in->steps->step_count; step++)
        most = step->parts_ps[part] > most->parts_ps[part] ? step : most;
    return most;
}

static void find_waits(struct finder *in)
{
    struct arena *arena = in->request->arena;
    double input_ps = take(in, STEP_INPUT, INFINITY), copying_ps = take(in, STEP_TRANSFER, in->left.to_device_ps);
    double compile_ps = take(in, STEP_COMPILE, INFINITY);

    if (wait_matters(in, input_ps + copying_ps))
        add(in, "input", input_ps + copying_ps, "input",
            copying_ps > input_ps
                ? "Steps wait while their input is copied to the device: copy the next batch during the step."
                : arena_printf(arena, "Steps wait for input%s: prefetch it, or load it in parallel.",
                               in_usual_cause(in, STEP_INPUT, input_ps)));
    if (wait_matters(in, compile_ps))
        add(in, "compile", compile_ps, "tf-functions",
            arena_printf(arena,
                         "Steps wait for the compiler, longest in step %" PRId64
                         ": keep shapes, types and static arguments fixed.",
                         step_with_most(in, STEP_COMPILE)->number));
}

static void find_syncs(struct finder *in)
{
    struct arena *arena = in->request->arena;
    double sync_ps = 0;

    for (enum step_part part = STEP_LAUNCH; part < STEP_PARTS; part++)
        sync_ps += fmin(in->left.after_sync_ps[part], in->left.parts_ps[part]);
    if (wait_matters(in, sync_ps)) {
        for (enum step_part part = STEP_LAUNCH; part < STEP_PARTS; part++)
            take(in, part, in->left.after_sync_ps[part]);
        add(in, "sync", sync_ps, "gaps",
            arena_printf(arena, "The host waits for the device, then leaves it idle%s: read results less often.",
                         in_usual_cause(in, STEP_HOST, sync_ps)));
    }
}

static void find_stalls(struct finder *in)
{
    const struct {
        enum step_part part;
        const char *kind, *pane, *opening, *advice;
    } rules[] = {
        {STEP_COLLECTIVE, "collective", "collectives", "No compute hides the collectives",
         "overlap them with it, or shard so that less is sent"},
        {STEP_TRANSFER, "transfer", "steps", "No compute hides the copies",
         "keep the data on the device, or copy it on another stream"},
        {STEP_LAUNCH, "launch", "gaps", "Work is launched more slowly than it runs",
         "fuse small ops, use CUDA graphs, or enlarge the batch"},
        {STEP_HOST, "host", "gaps", "The device idles while the host is busy",
         "do less there, or do it on another thread"},
    };

    for (size_t i = 0; i < COUNT(rules); i++) {
        double time_ps = in->left.parts_ps[rules[i].part];

        if (rules[i].part < STEP_INPUT ? matters(in, time_ps) : wait_matters(in, time_ps))
            add(in, rules[i].kind, take(in, rules[i].part, INFINITY), rules[i].pane,
                arena_printf(in->request->arena, "%s%s: %s.", rules[i].opening,
                             rules[i].part == STEP_HOST ? in_usual_cause(in, STEP_HOST, time_ps) : "",
                             rules[i].advice));
    }
}

/* What a long step has beyond the median one of its kind, in the parts that no other rule has claimed whole. */
static void find_outliers(struct finder *in)
{
    static const enum step_part parts[] = {STEP_COMPUTE, STEP_OTHER};
    const struct step_kind *kind = in->steps->kinds;
    const struct run_step *first = in->steps->steps, *end = first + in->steps->step_count, *median = first,
                          *worst = NULL;
    double excess_ps[COUNT(parts)] = {0}, worst_ps = 0;
    int64_t count = 0;

    while (median + 1 < end && (!step_counts(kind, median) || median->duration_ps != kind->median_ps))
        median++;
    for (const struct run_step *step = first; step < end; step++) {
        double own_ps = 0;

        for (size_t i = 0; step_counts(kind, step) &&
                           (double)step->duration_ps > OUTLIER_FACTOR * (double)kind->median_ps && i < COUNT(parts);
             i++) {
            double more_ps = (double)MAX(step->parts_ps[parts[i]] - median->parts_ps[parts[i]], 0) *
                             (double)step->row_count / in->left.rows;

            excess_ps[i] += more_ps;
            own_ps += more_ps;
        }
        count += own_ps > 0;
        worst = own_ps > worst_ps ? step : worst;
        worst_ps = fmax(worst_ps, own_ps);
    }
    if (!worst ||
        !matters(in, fmin(excess_ps[0], in->left.parts_ps[parts[0]]) + fmin(excess_ps[1], in->left.parts_ps[parts[1]])))
        return;

    struct finding *finding = add(
        in, "outlier", take(in, parts[0], excess_ps[0]) + take(in, parts[1], excess_ps[1]), "diff",
        arena_printf(in->request->arena,
                     "%" PRId64 " step%s far longer than the median, most of all step %" PRId64 ": compare the two.",
                     count, count > 1 ? "s take" : " takes", worst->number));

    finding->step = worst->number;
    finding->evidence = arena_printf(in->request->arena, "--pane diff --step %" PRId64, worst->number);
}

enum waste { WASTE_LAYOUT, WASTE_PADDING, WASTE_COPY_WAIT, WASTE_ROOF, WASTES };

/* Each op's self time is shared out once. */
static void waste_of(const struct op_row *row, double wastes_ps[WASTES])
{
    struct tiled_size size = tiled_size(row->op.shape);
    double time_ps = (double)row->self_ps, ideal_ps;

    if (row->op.role == ROLE_LAYOUT) {
        wastes_ps[WASTE_LAYOUT] = time_ps;
    } else if (row->op.role == ROLE_ASYNC_COPY && row->op.phase == PHASE_DONE) {
        wastes_ps[WASTE_COPY_WAIT] = time_ps;
    } else if (!op_row_encloses_others(row) && row->op.role != ROLE_ASYNC_CALL && row->op.phase != PHASE_START) {
        time_ps -= wastes_ps[WASTE_PADDING] =
            size.padded_bytes > size.bytes ? time_ps * (1 - size.bytes / size.padded_bytes) : 0;
        if (usage_bound(&row->usage, &ideal_ps) && ideal_ps < FAR_FROM_ROOF * time_ps)
            wastes_ps[WASTE_ROOF] = time_ps - ideal_ps / WITHIN_REACH;
    }
}

static void find_wasteful_ops(struct finder *in, const struct op_table *table)
{
    static const struct {
        const char *kind, *opening, *advice;
    } rules[WASTES] = {
        {"layout", "Ops only rearrange data", "try another layout"},
        {"layout", "Tiles pad the ops' results", "round sizes up to 8 and 128"},
        {"transfer", "Ops wait for asynchronous copies", "start them sooner"},
        {"low-utilization", "Ops run far below their roofs", "enlarge or fuse them"},
    };
    double sums_ps[WASTES] = {0}, most_ps[WASTES] = {0}, compute_ps = 0, budget_ps = in->left.parts_ps[STEP_COMPUTE];
    const struct op_row *worst[WASTES] = {0};
    bool has_torch_copies = false;

    for (const struct op_row *row = table->rows; row && row < table->rows + table->count; row++) {
        double wastes_ps[WASTES] = {0};

        if (op_part(&row->op) != STEP_COMPUTE)
            continue;
        compute_ps += (double)row->self_ps;
        has_torch_copies |= row->op.may_transfer;
        waste_of(row, wastes_ps);
        for (size_t i = 0; i < WASTES && op_row_passes(in->request, row); i++) {
            sums_ps[i] += wastes_ps[i];
            worst[i] = wastes_ps[i] > most_ps[i] ? row : worst[i];
            most_ps[i] = fmax(most_ps[i], wastes_ps[i]);
        }
    }
    for (size_t i = 0; i < WASTES; i++) {
        /* PyTorch's copy_ also holds the transfers, which are not compute. */
        double time_ps = budget_ps * ratio(sums_ps[i], compute_ps) -
                         (i == WASTE_LAYOUT && has_torch_copies ? in->left.copies_ps : 0);
        struct builder options = {0};

        if (!worst[i] || !matters(in, time_ps))
            continue;

        struct finding *finding =
            add(in, rules[i].kind, take(in, STEP_COMPUTE, time_ps), "ops",
                arena_printf(in->request->arena, "%s, most of all %.*s: %s.", rules[i].opening, LONGEST_NAME,
                             op_short_name(worst[i]->op.name, in->request->arena), rules[i].advice));

        builder_add(&options, "--pane ops --select");
        builder_add_word(&options, worst[i]->op.name);
        finding->evidence = builder_finish(&options, in->request->arena);
        finding->host = worst[i]->host;
        finding->op = &worst[i]->op;
    }
}

static int by_size(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;

    return a->recoverable_ps != b->recoverable_ps ? COMPARE(b->recoverable_ps, a->recoverable_ps)
                                                  : strcmp(a->message, b->message);
}

static void add_unexplained(struct finder *in)
{
    bool is_queued = in->left.untraced_ps < in->left.parts_ps[STEP_OTHER] / 2;

    add(in, "unexplained", in->left.parts_ps[STEP_OTHER], is_queued ? "timeline" : "gaps",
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
        in.left = mean_step(&in, NULL);
        if (request->run->hosts.count > 1)
            find_straggler(&in);
        find_waits(&in);
        if (sees_devices) {
            find_syncs(&in);
            find_stalls(&in);
            find_outliers(&in);
        }
    } else if (ops->count && !ops->has_only_shares) {
        in.left.whole_ps = in.left.parts_ps[STEP_COMPUTE] = (double)ops->op_ps / (double)ops->devices;
    }
    find_wasteful_ops(&in, ops);
    vec_sort(&in.found, by_size);
    if (has_steps && sees_devices && in.steps->rows->process && wait_matters(&in, in.left.parts_ps[STEP_OTHER]))
        add_unexplained(&in);
    for (size_t i = 0; i < in.found.count; i++)
        in.found.items[i].rank = (int64_t)i + 1;
    return (struct findings){arena_adopt(request->arena, in.found.items), in.found.count,
                             note_on(&in, has_steps, sees_devices)};
}
