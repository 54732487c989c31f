/* How well the devices are used. */
#include <stdlib.h>

#include "analysis/device/device_time.h"
#include "analysis/findings/overview.h"
#include "analysis/ops/op_table.h"
#include "base/text.h"
#include "base/units.h"
#include "names/calls.h"
#include "names/kernels.h"
#include "names/ops.h"
#include "names/scopes.h"

enum { MOST_STRETCHES = 32 };

static struct usage usage_in(struct request *request, const struct op_table *table)
{
    struct usage usage = {0};

    for (size_t i = 0; i < table->count; i++)
        if (op_row_passes(request, &table->rows[i]))
            op_row_add_usage(&table->rows[i], &usage);
    return usage;
}

/* A device that runs ops and no step has no part in a step's figures. */
static size_t stepping_devices(const struct step_table *steps, const struct op_table *all)
{
    struct idmap seen = {0};
    size_t count = 0;

    if (all->on_host)
        return all->devices;
    for (const struct run_step *step = steps->kinds->first; step && count < all->devices; step = step->next_of_kind) {
        for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++) {
            count += idmap_get(&seen, (uintptr_t)row->process) == NONE;
            idmap_put(&seen, (uintptr_t)row->process, 0);
        }
    }
    idmap_free(&seen);
    return MIN(all->devices, count);
}

static struct step_ops ops_of_steps(struct request *request, const struct step_table *steps, const struct op_table *all)
{
    struct range scope = request->range, op_time = NO_TIME;
    struct spans stretches = {0};
    struct op_table *tables = arena_new(request->arena, struct op_table, MOST_STRETCHES);
    struct step_ops out = {.tables = tables};

    for (const struct run_step *step = steps->steps; step < steps->steps + steps->step_count; step++) {
        bool has_other_devices = step == steps->steps || step->rows->process != step[-1].rows->process;

        if (step_counts(steps->kinds, step))
            spans_add(&stretches, range_clip(step->window, scope));
        for (const struct step_row *row = step->rows; has_other_devices && row < step->rows + step->row_count; row++)
            if (row->process)
                op_time =
                    range_union(op_time, range_shift(device_time(row->host, row->process)->span, row->host->offset_ps));
    }
    spans_settle(&stretches);
    if (stepping_devices(steps, all) < all->devices) {
        request->only_on = kind_median_step(steps->kinds)->rows;
        request->only_on_count = kind_median_step(steps->kinds)->row_count;
    }
    for (; out.count < MIN(stretches.count, MOST_STRETCHES); out.count++) {
        struct op_table *ops = &tables[out.count];

        request->range = stretches.items[out.count];
        *ops = !request->only_on_count && range_encloses(request->range, range_clip(op_time, scope))
                   ? *all
                   : op_table_compute(request);
        out.time_ps += (double)range_length(request->range) * (double)ops->devices;
    }
    for (const struct run_step *step = out.count ? steps->kinds->first : NULL; step; step = step->next_of_kind)
        if (step_counts(steps->kinds, step) && range_length(step->window) &&
            step->window.from_ps < request->range.until_ps)
            out.device_steps +=
                (double)(all->on_host ? tables->devices : MIN(tables->devices, step->row_count)) *
                ratio((double)range_length(range_clip(step->window, scope)), (double)range_length(step->window));
    request->range = scope;
    request->only_on_count = 0;
    free(stretches.items);
    return out;
}

/* Idle time included. */
static double whole_step_utilization(struct request *request, const struct step_ops *ops)
{
    double ideal_ps = 0;

    for (size_t i = 0; i < ops->count; i++) {
        struct usage usage = usage_in(request, &ops->tables[i]);

        ideal_ps += usage.cost.basis == COST_UNKNOWN ? NAN : usage.compute_ps;
    }
    return ratio(ideal_ps, ops->time_ps);
}

/* Summaries have no part in a range, and some steps run no op. */
static bool stand_for_all(const struct step_ops *ops, const struct step_table *steps, const struct op_table *all)
{
    return ops->count && ops->tables->count && ops->tables->devices == stepping_devices(steps, all);
}

/* A headline is read as the whole model's, so it comes with its cover, and not at all if that is small. */
static void describe_utilization(struct request *request, struct figures *out, const struct step_ops *of_steps,
                                 const struct op_table *table)
{
    struct usage usage = usage_in(request, table);
    double cover = usage_cover(&usage);
    bool is_partial = usage.cost.basis != COST_UNKNOWN && cover < 0.995;

    if (of_steps->tables)
        figure_add_share(out, "FLOPS", "step_flops_util",
                         is_partial && !isnan(usage_flops(&usage)) ? "of whole steps, at least" : "of whole steps",
                         cover >= LEAST_COVER ? whole_step_utilization(request, of_steps) : NAN);
    figure_add_share(out, "FLOPS", "op_flops_util", table->on_host ? "of a thread in an op" : "while ops run",
                     usage_flops(&usage));
    if (is_partial)
        figure_add_share(out, "FLOPS", "costed_share", cover < LEAST_COVER ? "costs known for only" : "costs known for",
                         cover);
}

static double duty_cycle(struct request *request)
{
    double busy_ps = 0, whole_ps = 0;

    for (size_t h = 0; h < request->run->hosts.count && !is_cancelled(request->progress); h++) {
        const struct host *host = request->run->hosts.items[h];

        for (size_t i = 0; request_has_host(request, host) && i < host->processes.count; i++) {
            const struct process *process = &host->processes.items[i];

            if (!process->runs_ops || !(host->has & (request_has_range(request) ? HAS_EVENTS : HAS_CLOCK)) ||
                !request_has_process(request, process))
                continue;

            struct range range =
                range_clip(device_time(host, process)->span, request_device_range(request, host, process));

            busy_ps += (double)device_on_duty_ps(device_time(host, process), range);
            whole_ps += (double)range_length(range);
        }
    }
    return ratio(busy_ps, whole_ps);
}

/* The lines above are of the main kind's steps, and this one is not. */
static const char *whole_item(const struct request *request)
{
    return request_is_narrowed(request) ? "Whole scope" : "Whole trace";
}

static void describe_precision(struct request *request, struct figures *out, const struct op_table *table)
{
    double by_answer_ps[3] = {0}, eager_ps = 0, whole_ps = 0;
    bool tells_eager = false;

    for (const struct op_row *row = table->rows; row < table->rows + table->count; row++) {
        if (!op_row_passes(request, row))
            continue;
        if (op_part(&row->op) == STEP_COMPUTE)
            by_answer_ps[op_is_narrow(&row->op)] += (double)row->self_ps;
        eager_ps += (double)MIN(row->eager_ps, row->self_ps);
        whole_ps += (double)row->self_ps;
        tells_eager |= *row->op.program || op_caller(&row->op) == CALLER_TENSORFLOW;
    }

    double known_ps = by_answer_ps[ANSWER_NO] + by_answer_ps[ANSWER_YES];

    figure_add_share(out, whole_item(request), "narrow_share", "16 bits or fewer",
                     known_ps < by_answer_ps[ANSWER_UNSURE] ? NAN : ratio(by_answer_ps[ANSWER_YES], known_ps));
    figure_add_share(out, whole_item(request), "eager_share", "eager", tells_eager ? ratio(eager_ps, whole_ps) : NAN);
}

void describe_ops(struct request *request, struct figures *out)
{
    struct step_table steps = *request_steps(request);
    struct op_table table = *request_ops(request);
    int64_t time_ps = 0;

    for (size_t i = 0; i < table.count; i++)
        time_ps = add_capped(time_ps, op_row_passes(request, &table.rows[i]) ? table.rows[i].self_ps : 0);
    if (!time_ps) {
        if (request_is_narrowed(request))
            figure_add(out, whole_item(request), "op_ps", "",
                       table.devices ? "no op ran in this scope" : "no device with events is in this scope");
        return;
    }

    struct step_ops of_steps =
        steps.kind_count && steps.rows->process ? ops_of_steps(request, &steps, &table) : (struct step_ops){0};

    describe_model(request, out,
                   stand_for_all(&of_steps, &steps, &table) ? &of_steps
                                                            : &(struct step_ops){request_ops(request), .count = 1});

    size_t first = out->all.count;

    describe_utilization(request, out, &of_steps, &table);
    figure_add_share(out, whole_item(request), "duty_share", "duty cycle", duty_cycle(request));
    describe_precision(request, out, &table);
    if (!table.has_only_shares)
        figure_add_time(out, whole_item(request), "op_ps", table.on_host ? "host ops" : "ops", time_ps);
    figures_lead_to(out, first, "ops");
}
