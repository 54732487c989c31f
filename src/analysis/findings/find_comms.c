/* Findings on the collectives, and on the host that they wait for. */
#include "analysis/comms/stragglers.h"
#include "analysis/findings/finder.h"
#include "names/calls.h"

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
        finder_add(in, "straggler", time_ps, "stragglers",
                   arena_printf(
                       in->request->arena,
                       "The other hosts wait for %s, which is late in %s: take that off the host, or replace it.",
                       late.hosts->host_name, call_short_name(late.hosts->doing ? late.hosts->doing : "its own ops")));
}

void find_collectives(struct finder *in)
{
    if (finder_matters(in, in->left.parts_ps[STEP_COLLECTIVE]))
        finder_add(in, "collective", finder_take(in, STEP_COLLECTIVE, INFINITY), "collectives",
                   "No compute hides the collectives: overlap them with it, or shard so that less is sent.");
}
