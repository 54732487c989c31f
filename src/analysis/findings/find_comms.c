/* Findings on the collectives, and on the host that they wait for. */
#include <stdlib.h>

#include "analysis/comms/collectives.h"
#include "analysis/comms/stragglers.h"
#include "analysis/findings/finder.h"
#include "base/text.h"
#include "base/units.h"
#include "names/calls.h"
#include "names/ops.h"

/* Below this size, a collective's time is mostly latency. */
enum { SMALL_BYTES = 1 << 20 };

static const char *straggler_message(const struct stragglers *late, struct arena *arena)
{
    const struct lateness *latest = late->hosts;
    bool is_in_ops = !latest->doing || equals(latest->doing, OWN_OPS);
    const char *collective =
        latest->collective ? name_in_sentence(slice_of(latest->collective), arena) : "a collective";

    if (!is_in_ops && equals(latest->doing, STEP_BEFORE))
        return arena_printf(arena,
                            "The other hosts wait for %s, which starts its step late and is %s behind, most at %s: see "
                            "what it does before the step.",
                            latest->host_name, format_time(latest->late_ps).text, collective);
    return arena_printf(arena, "The other hosts wait for %s, which is late in %s, by %s%s and most at %s: %s.",
                        latest->host_name, is_in_ops ? OWN_OPS : call_short_name(latest->doing),
                        format_time(latest->late_ps).text, latest->worst_step == UNKNOWN ? "" : " a step", collective,
                        is_in_ops ? "balance the work, or check that host's devices"
                                  : "take that off the host, or do it on another thread");
}

/* The others' wait is part of their collectives. The late host's own delay is in the parts where it exceeds them. */
void find_straggler(struct finder *in)
{
    struct query query = in->request->query;
    struct request unfiltered;
    struct error checked_before;

    pattern_set(query.scope.filter, "");
    pattern_set(query.scope.host, "");
    request_open(&unfiltered, in->request->run, &query, in->request->arena, in->request->progress, &checked_before);

    struct stragglers late = stragglers_compute(&unfiltered);

    request_close(&unfiltered, &checked_before);
    if (!late.host_count || !finder_wait_matters(in, (double)late.steady_ps))
        return;

    struct budget own = finder_mean_step(in, late.hosts->host);
    double own_share = own.rows / in->left.rows, excess_ps = 0,
           time_ps = finder_take(in, STEP_COLLECTIVE, (double)late.steady_ps * (1 - own_share));

    for (size_t part = 0; part < STEP_PARTS; part++)
        excess_ps += own.parts_ps[part] =
            part == STEP_COLLECTIVE ? 0 : fmax(own.parts_ps[part] - in->left.parts_ps[part], 0);
    /* With only the late host in scope, there is nothing for it to exceed. */
    if (own_share >= 1)
        excess_ps = own.parts_ps[STEP_HOST] = 1;
    for (enum step_part part = 0; excess_ps > 0 && part < STEP_PARTS; part++) {
        double taken_ps = finder_take(in, part, (double)late.steady_ps * own_share * own.parts_ps[part] / excess_ps);

        in->left.after_sync_ps[part] = fmax(in->left.after_sync_ps[part] - taken_ps, 0);
        time_ps += taken_ps;
    }
    if (finder_matters(in, time_ps))
        finder_add(in, "straggler", time_ps, "stragglers", straggler_message(&late, in->request->arena));
}

/* The finding is of all the exposed time, so one row of many does not decide this. */
static bool mostly_waits(const struct collective_table *table)
{
    double exposed_ps = 0, waiting_ps = 0;

    for (const struct collective_row *row = table->rows; row < table->rows + table->count; row++) {
        double own_ps = (double)(row->exposed_ps != UNKNOWN ? row->exposed_ps : MAX(row->total_ps, 0));

        exposed_ps += own_ps;
        waiting_ps += row->wait_ps > 0 ? own_ps * (double)row->wait_ps / (double)row->total_ps : 0;
    }
    return waiting_ps > exposed_ps / 2;
}

struct device_sum {
    const struct step_row *row; /* its first */
    double time_ps, steps;
};

/* The one that spends least in collectives, if that is under half of the mean. Else NULL. */
static const struct step_row *latest_device(const struct finder *in)
{
    struct idmap by_process = {0};
    VEC(struct device_sum) sums = {0};
    const struct step_row *latest = NULL;
    double least_ps = in->mean.parts_ps[STEP_COLLECTIVE] / 2;

    for (const struct step_row *row = in->steps->rows; row && row < in->steps->rows + in->steps->row_count; row++) {
        uint32_t index = idmap_get(&by_process, (uintptr_t)row->process);

        if (row->partial || !row->process)
            continue;
        if (index >= sums.count) {
            idmap_put(&by_process, (uintptr_t)row->process, index = (uint32_t)sums.count);
            vec_push(&sums, (struct device_sum){.row = row});
        }
        sums.items[index].time_ps += (double)row->parts_ps[STEP_COLLECTIVE];
        sums.items[index].steps++;
    }
    for (size_t i = 0; i < sums.count; i++) {
        latest = sums.items[i].time_ps / sums.items[i].steps < least_ps ? sums.items[i].row : latest;
        least_ps = fmin(least_ps, sums.items[i].time_ps / sums.items[i].steps);
    }
    idmap_free(&by_process);
    free(sums.items);
    return latest;
}

static const char *cure_of_waiting(const struct finder *in)
{
    const struct step_row *latest = latest_device(in);
    bool names_host = latest && in->request->run->hosts.count > 1;

    if (!latest)
        return "most of their time is waiting for the last device, so even out the work before them";
    return arena_printf(in->request->arena,
                        "most of their time is waiting for the last device, mostly %s%s%s, so give it less to do",
                        latest->process->short_name, names_host ? " of " : "", names_host ? latest->host->name : "");
}

static const char *cure_for(const struct finder *in, const struct collective_table *table)
{
    const struct collective_row *worst = table->rows;

    if (mostly_waits(table))
        return cure_of_waiting(in);
    if (worst->bytes != UNKNOWN && worst->bytes < SMALL_BYTES)
        return "it is too small to fill a link, so merge it with others or run it less often";
    if (worst->exposed_share < 0.5)
        return "compute already hides most of it, so send less, in a narrower type or to fewer ranks";
    return *worst->program ? "shard so that less is sent, or let XLA's latency-hiding scheduler overlap it"
                           : "start it sooner and asynchronously, so that compute overlaps it, or send less";
}

static const char *collectives_message(const struct finder *in, const struct collective_table *table)
{
    struct arena *arena = in->request->arena;
    const struct collective_row *worst = table->rows;
    double total_ps = 0, exposed_ps = 0;

    if (!table->count)
        return "The steps wait for collectives, which the profile does not list: overlap them, or send less.";
    for (const struct collective_row *row = table->rows; row < table->rows + table->count; row++) {
        total_ps += (double)row->total_ps;
        exposed_ps += row->exposed_ps == UNKNOWN ? NAN : (double)row->exposed_ps;
    }

    const char *size = worst->bytes == UNKNOWN ? "" : arena_printf(arena, " of %s", format_bytes(worst->bytes).text);
    const char *ranks =
        worst->group_size > 0 ? arena_printf(arena, " among %.0f ranks", (double)worst->group_size) : "";
    const char *opening = exposed_ps >= 0 && total_ps > 0
                              ? arena_printf(arena, "Compute hides %.0f%% of the collectives' time. The most exposed",
                                             100 * (1 - exposed_ps / total_ps))
                              : "The longest collective";

    return arena_printf(arena, "%s is %s%s%s%s: %s.", opening, name_in_sentence(slice_of(worst->name), arena),
                        *size || *ranks ? "," : "", size, ranks, cure_for(in, table));
}

/* A TPU's saved steps count collectives as compute. Its core runs one op at a time, so their share of the ops is
 * exposed. */
static double collectives_in_compute(const struct finder *in)
{
    double time_ps = 0;

    for (const struct op_row *row = in->ops->rows; row < in->ops->rows + in->ops->count; row++)
        if (row->host->stored.compute_has_collectives && op_part(&row->op) == STEP_COLLECTIVE)
            time_ps += (double)row->self_ps;
    return time_ps > 0 ? time_ps * finder_op_scale(in, STEP_COMPUTE) : 0;
}

void find_collectives(struct finder *in)
{
    double in_compute_ps = collectives_in_compute(in);

    if (!finder_matters(in, in->left.parts_ps[STEP_COLLECTIVE] + in_compute_ps))
        return;

    struct collective_table table = collectives_compute(in->request);

    finder_add(in, "collective",
               finder_take(in, STEP_COLLECTIVE, INFINITY) + finder_take(in, STEP_COMPUTE, in_compute_ps), "collectives",
               collectives_message(in, &table));
    /* No faster transfer cures that. */
    if (table.count && mostly_waits(&table))
        vec_last(&in->found)->remedy = (struct remedy){0};
}
