#include "analysis/ops/op_totals.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/cost/peaks.h"
#include "analysis/device/op_times.h"
#include "base/text.h"

enum { DEVICES_AT_ONCE = 64 };

struct tabulator {
    struct request *request;
    VEC(struct device_times) devices;
    struct device_times *batch;
    struct idmap by_hash;
    VEC(struct op_total) totals;
    struct arena *arena;
};

static void list_devices(struct tabulator *in, bool on_host)
{
    struct request *request = in->request;

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];

        if (host_is_summary(host) && (request_has_range(request) || request->filter.field == FIELD_ARGUMENT))
            continue;
        for (size_t p = 0; request_has_host(request, host) && p < host->processes.count; p++) {
            const struct process *process = &host->processes.items[p];

            if ((process->runs_ops || (on_host && process->kind == PROCESS_HOST && process->track_count)) &&
                is_device(process) != on_host && request_has_process(request, process))
                vec_push(&in->devices, (struct device_times){.host = host,
                                                             .process = process,
                                                             .range = request_device_range(request, host, process)});
        }
    }
}

static void measure_device(void *context, size_t i)
{
    struct tabulator *in = context;

    device_times_measure(&in->batch[i], in->request->progress);
}

/* A filter on arguments picks single events. It reads the file, and is not for sharing between threads. */
static void measure_devices(struct tabulator *in, size_t first)
{
    struct request *request = in->request;
    size_t count = MIN(in->devices.count - first, DEVICES_AT_ONCE);
    struct sieve sieve = {0};

    in->batch = in->devices.items + first;
    if (request->filter.field != FIELD_ARGUMENT) {
        parallel_for(count, measure_device, in);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct device_times *device = &in->batch[i];

        request_sieve(request, &sieve,
                      (struct scoped_track){device->host, &device->host->tracks.items[device->process->first_track]});
        device->sieve = &sieve;
        measure_device(in, i);
        device->sieve = NULL;
    }
}

static struct cost total_cost(const struct op *op, const struct op_time *time)
{
    struct cost cost = {0};

    cost_add(&cost, &op->cost, time->runs);
    if (op->cost.basis <= COST_ESTIMATE &&
        (time->declared_bytes > 0 || (time->declared_flops > 0 && !op_counts_its_text(op)))) {
        struct cost declared = {.flops =
                                    time->declared_model_flops > 0 ? time->declared_model_flops : time->declared_flops,
                                .scaled_flops = time->declared_flops,
                                .bytes = time->declared_bytes,
                                .basis = COST_ESTIMATE};

        declared.traffic[MEMORY_HBM][ACCESS_READ] = declared.bytes;
        cost_add(&cost, &declared, 1);
    }
    return cost;
}

static bool has_only_shares(const struct host *host, const struct process *process)
{
    return !(host->has & HAS_TIMES) && is_device(process);
}

/* Where there are only shares, a cost is the time that it would take at the peak. */
struct peaks op_total_peaks(const struct op_total *total, const struct scope *scope)
{
    return has_only_shares(total->host, total->device) ? (struct peaks){.flops = 1e12, .hbm = NAN}
                                                       : peaks_for(scope, total->device, total->op);
}

struct usage op_total_usage(const struct op_total *total)
{
    return total->usage ? *total->usage : (struct usage){.work_ps = (double)total->total_ps};
}

/* The part is of one device. */
static void add_usage(struct tabulator *in, struct op_total *total, const struct op_total *part,
                      const struct op_time *time)
{
    struct cost cost = total_cost(part->op, time);

    if (!total->usage && cost.basis == COST_UNKNOWN && !part->op->is_offload)
        return;

    struct peaks peaks = op_total_peaks(part, &in->request->query.scope);
    struct usage so_far = op_total_usage(total),
                 usage =
                     usage_of(&cost, (struct timing){(double)time->total_ps, time->overrun_ps, time->extra_ps}, &peaks);

    /* Without this, one op of a rare type would hide the utilization of all the others. */
    if (part->device->model && isnan(usage.compute_ps))
        usage_drop_flops(&usage, "this chip has no known peak for its type");
    usage.link_ps = part->op->is_offload ? (double)time->total_ps : 0;
    usage_add(&so_far, &usage);
    total->usage = total->usage ? total->usage : arena_new(in->arena, struct usage, 1);
    *total->usage = so_far;
}

static void merge_device(struct tabulator *in, const struct device_times *device, struct op_totals *all)
{
    const struct op *ops = host_ops(device->host);

    for (size_t i = 0; i < device->ops.count; i++) {
        const struct op_time *time = &device->ops.items[i].time;
        struct op_total part = {.op = &ops[device->ops.items[i].op], .host = device->host, .device = device->process};

        all->op_ps = add_capped(all->op_ps, time->self_ps);
        if (!filter_matches(&in->request->programs, part.op->program))
            continue;
        all->has_only_shares |= has_only_shares(part.host, part.device);

        uint64_t hash = op_hash(part.op);
        uint32_t index = idmap_get(&in->by_hash, hash);

        if (index == NONE) {
            idmap_put(&in->by_hash, hash, index = (uint32_t)in->totals.count);
            vec_push(&in->totals, part);
        }

        struct op_total *total = &in->totals.items[index];

        add_usage(in, total, &part, time);
        total->occurrences = add_capped(total->occurrences, time->occurrences);
        total->total_ps = add_capped(total->total_ps, time->total_ps);
        total->self_ps = add_capped(total->self_ps, time->self_ps);
        total->eager_ps = add_capped(total->eager_ps, time->eager_ps);
    }
    all->idle_ps = add_capped(all->idle_ps, device->idle_ps);
}

static int by_self_time(const void *left, const void *right)
{
    const struct op_total *a = left, *b = right;

    if (a->self_ps != b->self_ps)
        return COMPARE(b->self_ps, a->self_ps);

    int order = strcmp(a->op->name, b->op->name);

    return order ? order : strcmp(a->op->program, b->op->program);
}

struct op_totals op_totals_of(struct request *request, bool on_host, struct arena *arena)
{
    struct tabulator in = {.request = request, .arena = arena};
    struct op_totals all = {.on_host = on_host};

    list_devices(&in, on_host);
    for (size_t i = 0; i < in.devices.count; i++) {
        if (i % DEVICES_AT_ONCE == 0)
            measure_devices(&in, i);
        merge_device(&in, &in.devices.items[i], &all);
        free(in.devices.items[i].ops.items);
    }
    idmap_free(&in.by_hash);
    vec_sort(&in.totals, by_self_time);
    all.items = arena_adopt(arena, in.totals.items);
    all.count = in.totals.count;
    all.devices = in.devices.count;
    free(in.devices.items);
    return all;
}

struct op_totals op_totals_compute(struct request *request, struct arena *arena)
{
    struct op_totals totals = op_totals_of(request, false, arena);

    return totals.devices ? totals : op_totals_of(request, true, arena);
}
