#include "analysis/comms/meetings.h"

#include <stdlib.h>

#include "analysis/device/device_time.h"
#include "analysis/trace/steps.h"
#include "base/order.h"
#include "base/text.h"
#include "names/collectives.h"

/* How far apart the ends of collectives may lie, over their length. A clock that is off by more shows in that. */
#define WIDEST_AGREEMENT 0.1

struct host_meetings {
    struct idmap by_key; /* in step with the guest's arrivals */
    VEC(struct meeting) own;
    VEC(uint64_t) keys;
};

struct finder {
    const struct run *run;
    const struct progress *progress;
    struct guest *guests;
    struct host_meetings *hosts;
};

static void attend_with(struct guest *guest, struct host_meetings *found, const struct collective_runs *runs,
                        int64_t shift, int64_t first_op_ps)
{
    for (size_t i = 0; i < runs->all.count; i++) {
        const struct collective_run *run = &runs->all.items[i];
        const struct collective_facts *facts = &runs->collectives.items[run->collective].facts;
        uint64_t key = collective_joins_group(facts->kind) ? meeting_key(runs, run, shift) : 0;
        struct arrival arrival = {
            0, run->span, range_length((struct range){i ? run[-1].span.until_ps : first_op_ps, run->span.from_ps}),
            run->exposed_ps};
        uint32_t index = key ? idmap_get(&found->by_key, key) : NONE;

        if (key && index == NONE) {
            idmap_put(&found->by_key, key, (uint32_t)guest->arrivals.count);
            vec_push(&guest->arrivals, arrival);
            vec_push(&found->keys, key);
            vec_push(&found->own, (struct meeting){facts->name, run->step == UNKNOWN ? UNKNOWN : run->step + shift, 0,
                                                   collective_ends_together(facts->kind)});
        } else if (key && arrival.span.from_ps > guest->arrivals.items[index].span.from_ps) {
            guest->arrivals.items[index] = arrival;
        }
    }
}

static void attend(void *context, size_t h)
{
    struct finder *in = context;
    const struct host *host = in->run->hosts.items[h];

    for (size_t i = 0; i < host->processes.count && !is_cancelled(in->progress); i++)
        if (host->processes.items[i].runs_ops)
            attend_with(&in->guests[h], &in->hosts[h], collective_runs_on(host, &host->processes.items[i]),
                        step_shift(in->run, host), device_time(host, &host->processes.items[i])->span.from_ps);
    idmap_free(&in->hosts[h].by_key);
}

static bool run_has_one_clock(const struct run *run)
{
    for (size_t h = 0; h < run->hosts.count; h++)
        if (!run->hosts.items[h]->shares_clock || !equals(run->hosts.items[h]->path, run->hosts.items[0]->path))
            return false;
    return true;
}

static struct meetings gather(const struct run *run, struct arena *arena, const struct progress *progress)
{
    struct finder in = {run, progress, arena_new(arena, struct guest, run->hosts.count),
                        xcalloc(run->hosts.count, sizeof *in.hosts)};
    VEC(struct meeting) all = {0};
    struct idmap by_key = {0};

    if (run->hosts.count > 1)
        parallel_for(run->hosts.count, attend, &in);
    for (size_t h = 0; h < run->hosts.count; h++) {
        for (size_t i = 0; i < in.hosts[h].keys.count; i++) {
            uint32_t index = idmap_get(&by_key, in.hosts[h].keys.items[i]);

            if (index >= all.count) {
                idmap_put(&by_key, in.hosts[h].keys.items[i], index = (uint32_t)all.count);
                vec_push(&all, in.hosts[h].own.items[i]);
            }
            all.items[index].hosts++;
            in.guests[h].arrivals.items[i].meeting = index;
        }
        in.guests[h].correction_ps = UNKNOWN;
        arena_adopt(arena, in.guests[h].arrivals.items);
        free(in.hosts[h].keys.items);
        free(in.hosts[h].own.items);
    }
    free(in.hosts);
    idmap_free(&by_key);
    return (struct meetings){arena_adopt(arena, all.items), all.count, in.guests, false};
}

static void keep_clocks(const struct run *run, struct meetings *meetings)
{
    meetings->keeps_clocks = true;
    for (struct guest *guest = meetings->guests; guest < meetings->guests + run->hosts.count; guest++)
        for (size_t i = 0; i < guest->arrivals.count; i++)
            if (meetings->all[guest->arrivals.items[i].meeting].hosts > 1)
                guest->correction_ps = 0;
}

/* The median, since a collective's end is ragged now and then. ends_ps has the meetings that a placed host was at. */
static bool place(const struct meetings *meetings, struct guest *guest, int64_t offset_ps, int64_t *ends_ps,
                  bool as_reference)
{
    VEC(int64_t) differences = {0};
    bool meets = false;

    for (size_t i = 0; i < guest->arrivals.count; i++) {
        const struct arrival *arrival = &guest->arrivals.items[i];

        meets |= meetings->all[arrival->meeting].hosts > 1 && meetings->all[arrival->meeting].ends_together;
        if (ends_ps[arrival->meeting] != UNKNOWN)
            vec_push(&differences, ends_ps[arrival->meeting] - arrival->span.until_ps - offset_ps);
    }
    if (differences.count || (as_reference && meets))
        guest->correction_ps = differences.count ? median_of(differences.items, differences.count) : 0;
    guest->correction_ps =
        guest->correction_ps == UNKNOWN ? UNKNOWN : CLAMP(guest->correction_ps, -TIME_LIMIT / 4, TIME_LIMIT / 4);
    for (size_t i = 0; guest->correction_ps != UNKNOWN && i < guest->arrivals.count; i++)
        if (ends_ps[guest->arrivals.items[i].meeting] == UNKNOWN &&
            meetings->all[guest->arrivals.items[i].meeting].ends_together)
            ends_ps[guest->arrivals.items[i].meeting] =
                guest->arrivals.items[i].span.until_ps + offset_ps + guest->correction_ps;
    free(differences.items);
    return guest->correction_ps != UNKNOWN;
}

/* An all-to-all's ends are too ragged to set a clock by, but they can bear one out: then the hosts that it joins keep
 * their wall clocks. */
static void trust_clocks_that_agree(const struct run *run, struct meetings *meetings, struct arena *arena)
{
    struct range *ends = arena_new(arena, struct range, meetings->count);
    int64_t *longest_ps = arena_new(arena, int64_t, meetings->count);
    double spreads_ps = 0, lengths_ps = 0;

    for (size_t i = 0; i < meetings->count; i++)
        ends[i] = NO_TIME;
    for (size_t h = 0; h < run->hosts.count; h++) {
        const struct guest *guest = &meetings->guests[h];

        if (guest->correction_ps != UNKNOWN)
            return;
        for (const struct arrival *it = guest->arrivals.items; it && it < guest->arrivals.items + guest->arrivals.count;
             it++) {
            int64_t end_ps = it->span.until_ps + run->hosts.items[h]->offset_ps;

            ends[it->meeting] = range_union(ends[it->meeting], (struct range){end_ps, end_ps});
            longest_ps[it->meeting] = MAX(longest_ps[it->meeting], range_length(it->span));
        }
    }
    for (size_t i = 0; i < meetings->count; i++) {
        spreads_ps += (double)range_length(ends[i]);
        lengths_ps += meetings->all[i].hosts > 1 ? (double)longest_ps[i] : 0;
    }
    if (spreads_ps < WIDEST_AGREEMENT * lengths_ps)
        keep_clocks(run, meetings);
}

/* Groups may join hosts only by way of others, or not at all. */
struct meetings meetings_compute(const struct run *run, struct arena *arena, const struct progress *progress)
{
    struct meetings meetings = gather(run, arena, progress);
    int64_t *ends_ps = arena_new(arena, int64_t, meetings.count);

    for (size_t i = 0; i < meetings.count; i++)
        ends_ps[i] = UNKNOWN;
    if (run_has_one_clock(run))
        keep_clocks(run, &meetings);
    for (bool needs_reference = true, goes_on = true; goes_on;) {
        bool any = false;

        for (size_t h = 0; h < run->hosts.count; h++)
            if (meetings.guests[h].correction_ps == UNKNOWN)
                any |= place(&meetings, &meetings.guests[h], run->hosts.items[h]->offset_ps, ends_ps,
                             needs_reference && !any);
        goes_on = any || !needs_reference;
        needs_reference = !any;
    }
    trust_clocks_that_agree(run, &meetings, arena);
    return meetings;
}

void run_align(struct run *run, const struct progress *progress)
{
    struct arena scratch = {0};
    struct meetings meetings = meetings_compute(run, &scratch, progress);

    run->span = NO_TIME;
    run->is_aligned = true;
    for (size_t h = 0; h < run->hosts.count; h++) {
        struct host *host = run->hosts.items[h];

        host->correction_ps = meetings.guests[h].correction_ps == UNKNOWN ? 0 : meetings.guests[h].correction_ps;
        host->offset_ps += host->correction_ps;
        if (host->span.from_ps <= host->span.until_ps)
            run->span = range_union(run->span, range_shift(host->span, host->offset_ps));
    }
    arena_free(&scratch);
}
