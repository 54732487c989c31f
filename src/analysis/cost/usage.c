#include "analysis/cost/usage.h"

static double time_at(double amount, double per_second)
{
    return amount / per_second * 1e12;
}

struct usage usage_of(const struct cost *cost, struct timing timing, const struct peaks *peaks)
{
    if (cost->basis == COST_UNKNOWN)
        return (struct usage){.work_ps = timing.time_ps};
    struct usage usage = {
        .cost = *cost,
        .work_ps = timing.time_ps,
        .costed_ps = timing.time_ps,
        .elapsed_ps = timing.time_ps + timing.overrun_ps,
        .nominal_ps = timing.time_ps + timing.overrun_ps + timing.clock_gain_ps,
        .traffic_ps = cost_lacks_bytes(cost) ? 0 : timing.time_ps + timing.overrun_ps,
        .compute_ps = time_at(cost->scaled_flops, peaks->flops),
        .hbm_ps = time_at(cost_traffic(cost, MEMORY_HBM), peaks->hbm),
    };
    for (size_t memory = MEMORY_CMEM; memory < MEMORY_COUNT; memory++)
        for (size_t access = 0; access < ACCESS_COUNT; access++)
            usage.on_chip_ps[memory][access] = time_at(cost->traffic[memory][access], peaks->on_chip[memory][access]);
    return usage;
}

void usage_add(struct usage *sum, const struct usage *usage)
{
    cost_add(&sum->cost, &usage->cost, 1);
    sum->work_ps += usage->work_ps;
    sum->empty_ps += usage->empty_ps;
    sum->costed_ps += usage->costed_ps;
    sum->elapsed_ps += usage->elapsed_ps;
    sum->nominal_ps += usage->nominal_ps;
    sum->traffic_ps += usage->traffic_ps;
    sum->doubt = sum->doubt ? sum->doubt : usage->doubt;
    sum->compute_ps += usage->compute_ps;
    sum->hbm_ps += usage->hbm_ps;
    sum->link_ps += usage->link_ps;
    for (size_t memory = MEMORY_CMEM; memory < MEMORY_COUNT; memory++)
        for (size_t access = 0; access < ACCESS_COUNT; access++)
            sum->on_chip_ps[memory][access] += usage->on_chip_ps[memory][access];
}

void usage_add_empty(struct usage *sum, double time_ps)
{
    sum->empty_ps += time_ps;
    sum->costed_ps += time_ps;
    sum->elapsed_ps += time_ps;
    sum->nominal_ps += time_ps;
    sum->traffic_ps += time_ps;
}

double usage_cover(const struct usage *usage)
{
    return ratio(usage->costed_ps - usage->empty_ps, usage->work_ps);
}

static double share_of_peak(const struct usage *usage, double ideal_ps, double time_ps)
{
    if (usage->cost.basis == COST_UNKNOWN || time_ps - usage->empty_ps < LEAST_COVER * usage->work_ps)
        return NAN;
    return ratio(ideal_ps, time_ps);
}

double usage_flops(const struct usage *usage)
{
    return share_of_peak(usage, usage->compute_ps, usage->nominal_ps);
}

double usage_hbm(const struct usage *usage)
{
    return share_of_peak(usage, usage->hbm_ps, usage->traffic_ps);
}

double usage_on_chip(const struct usage *usage, enum memory memory, enum access access)
{
    return share_of_peak(usage, usage->on_chip_ps[memory][access], usage->traffic_ps);
}

const char *usage_excess_cause(const struct usage *usage, const struct op *op)
{
    if (!(usage_flops(usage) > 1 || usage_hbm(usage) > 1))
        return NULL;
    if (op->phase != PHASE_WHOLE || op->role == ROLE_COLLECTIVE)
        return "an asynchronous op is charged for work that goes on outside its own time";
    if (usage->cost.basis == COST_ESTIMATE)
        return "the estimate of its cost is too high";
    if (usage_flops(usage) > 1)
        return "the peak is too low for this op, or the library needs fewer FLOPs than the shapes call for";
    return "caches served part of the bytes, or the peak is too low";
}

void usage_drop_flops(struct usage *usage, const char *doubt)
{
    usage->cost.scaled_flops = usage->costed_ps = usage->nominal_ps = usage->compute_ps = 0;
    usage->doubt = doubt;
}

static void drop_traffic(struct usage *usage, const char *doubt)
{
    memset(usage->cost.traffic, 0, sizeof usage->cost.traffic);
    memset(usage->on_chip_ps, 0, sizeof usage->on_chip_ps);
    usage->traffic_ps = usage->hbm_ps = 0;
    usage->doubt = doubt;
}

void usage_drop_impossible(struct usage *usage, const struct op *op, const struct scope *scope)
{
    const double full = 1 + 1e-9; /* past the rounding of sums */
    const char *cause = usage_excess_cause(usage, op);
    bool has_wrong_flops = usage_flops(usage) > full && !(scope->peak_flops > 0);

    /* FLOPs and bytes come from one account of the work, while caches explain only bytes. */
    if (has_wrong_flops || (usage_hbm(usage) > full && !(scope->peak_bandwidth > 0)))
        drop_traffic(usage, cause);
    if (has_wrong_flops)
        usage_drop_flops(usage, cause);
}

const char *usage_bound(const struct usage *usage, double *ideal_ps)
{
    static const char *const names[] = {"Compute",   "HBM",        "CMEM Read", "CMEM Write",
                                        "VMEM Read", "VMEM Write", "Host link"};
    const double times[] = {usage->compute_ps,
                            usage->hbm_ps,
                            usage->on_chip_ps[MEMORY_CMEM][ACCESS_READ],
                            usage->on_chip_ps[MEMORY_CMEM][ACCESS_WRITE],
                            usage->on_chip_ps[MEMORY_VMEM][ACCESS_READ],
                            usage->on_chip_ps[MEMORY_VMEM][ACCESS_WRITE],
                            usage->link_ps};
    const char *bound = NULL;

    *ideal_ps = NAN;
    /* With only one of the two main peaks, the other might be the bound. */
    if (isnan(usage_flops(usage)) || isnan(usage_hbm(usage)))
        return NULL;
    for (size_t i = 0; i < COUNT(times); i++) {
        if (times[i] > (bound ? *ideal_ps : 0)) {
            *ideal_ps = times[i];
            bound = names[i];
        }
    }
    return bound;
}
