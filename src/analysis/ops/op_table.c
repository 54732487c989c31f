#include "analysis/ops/op_table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/cost/peaks.h"
#include "analysis/device/op_times.h"
#include "base/text.h"
#include "names/classes.h"
#include "names/short_names.h"

enum { DEVICES_AT_ONCE = 64 };

struct tabulator {
    struct request *request;
    VEC(struct device_times) devices;
    struct device_times *batch;
    struct intern keys; /* in step with rows */
    VEC(struct op_row) rows;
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

static void merge_device(struct tabulator *in, const struct device_times *device, struct op_table *table)
{
    const struct op *ops = host_ops(device->host);

    for (size_t i = 0; i < device->ops.count; i++) {
        const struct op *op = &ops[device->ops.items[i].op];
        const struct op_time *time = &device->ops.items[i].time;
        struct op_key key = op_key_of(op);

        table->op_ps = add_capped(table->op_ps, time->self_ps);
        if (!filter_matches(&in->request->programs, op->program))
            continue;
        struct peaks peaks = peaks_for(&in->request->query.scope, device->process, op);
        /* Such a cost is the time that it would take at the peak. */
        if (!(device->host->has & HAS_TIMES) && !table->on_host) {
            peaks = (struct peaks){.flops = 1e12, .hbm = NAN};
            table->has_only_shares = true;
        }
        uint32_t index = intern_add(&in->keys, &key, sizeof key);
        if (index == in->rows.count)
            vec_push(&in->rows, (struct op_row){.op = *op, .host = device->host, .peaks = peaks});
        struct op_row *row = &in->rows.items[index];
        struct cost cost = total_cost(op, time);
        struct usage usage =
            usage_of(&cost, (struct timing){(double)time->total_ps, time->overrun_ps, time->extra_ps}, &peaks);
        /* Without this, one op of a rare type would hide the utilization of all the others. */
        if (device->process->model && isnan(usage.compute_ps))
            usage_drop_flops(&usage, "this chip has no known peak for its type");
        usage.link_ps = op->is_offload ? (double)time->total_ps : 0;
        row->occurrences = add_capped(row->occurrences, time->occurrences);
        row->total_ps = add_capped(row->total_ps, time->total_ps);
        row->self_ps = add_capped(row->self_ps, time->self_ps);
        row->eager_ps = add_capped(row->eager_ps, time->eager_ps);
        usage_add(&row->usage, &usage);
    }
    table->idle_ps = add_capped(table->idle_ps, device->idle_ps);
}

static void finish_row(struct op_row *row, const struct op_table *table, struct request *request)
{
    const struct cost *cost = &row->usage.cost;
    struct matmul_sizes sizes = row->op.cost.matmul;
    const char *doubt = row->usage.doubt;
    double ideal_ps;

    usage_drop_impossible(&row->usage, &row->op, &request->query.scope);
    row->is_impossible = row->usage.doubt != doubt;
    row->batch = sizes.m ? (int64_t)sizes.batch : UNKNOWN;
    row->m = sizes.m ? (int64_t)sizes.m : UNKNOWN;
    row->n = sizes.m ? (int64_t)sizes.n : UNKNOWN;
    row->k = sizes.m ? (int64_t)sizes.k : UNKNOWN;
    row->program_id = *row->op.program ? arena_printf(request->arena, "%" PRIu64, row->op.program_id) : NULL;
    row->occurrences = row->op.has_unknown_runs ? UNKNOWN : row->occurrences;
    row->mean_ps = row->occurrences > 0 ? row->total_ps / row->occurrences : UNKNOWN;
    row->time_share = ratio((double)row->self_ps, (double)table->op_ps);
    row->flops = cost->basis == COST_UNKNOWN || table->has_only_shares ? UNKNOWN : round_capped(cost->flops);
    row->bytes = row->flops == UNKNOWN || cost_lacks_bytes(cost) ? UNKNOWN : round_capped(cost->bytes);
    if (row->flops == UNKNOWN)
        row->peaks = (struct peaks){.flops = NAN, .hbm = NAN};
    row->class_name = class_names[row->op.op_class];
    row->cost_basis = cost_basis_name(cost->basis);
    row->flops_util = usage_flops(&row->usage);
    row->hbm_util = usage_hbm(&row->usage);
    row->bound_by = usage_bound(&row->usage, &ideal_ps);
}

static int by_self_time(const void *left, const void *right)
{
    const struct op_row *a = left, *b = right;

    if (a->self_ps != b->self_ps)
        return COMPARE(b->self_ps, a->self_ps);
    return equals(a->op.name, b->op.name) ? strcmp(a->op.program, b->op.program) : strcmp(a->op.name, b->op.name);
}

struct op_table op_table_of(struct request *request, bool on_host)
{
    struct tabulator in = {.request = request};
    struct op_table table = {.on_host = on_host};

    list_devices(&in, on_host);
    for (size_t i = 0; i < in.devices.count; i++) {
        if (i % DEVICES_AT_ONCE == 0)
            measure_devices(&in, i);
        merge_device(&in, &in.devices.items[i], &table);
        free(in.devices.items[i].ops.items);
    }
    for (size_t i = 0; i < in.rows.count; i++)
        finish_row(&in.rows.items[i], &table, request);
    vec_sort(&in.rows, by_self_time);
    table.rows = arena_adopt(request->arena, in.rows.items);
    table.count = in.rows.count;
    table.devices = in.devices.count;
    free(in.devices.items);
    intern_free(&in.keys);
    return table;
}

struct op_table op_table_compute(struct request *request)
{
    struct op_table table = op_table_of(request, false);

    return table.devices ? table : op_table_of(request, true);
}

void op_row_add_usage(const struct op_row *row, struct usage *sum)
{
    if (op_row_encloses_others(row) && *row->op.program)
        usage_add_empty(sum, (double)row->self_ps);
    else
        usage_add(sum, &row->usage);
}

bool op_row_passes(struct request *request, const struct op_row *row)
{
    return request->filter.field == FIELD_ARGUMENT || matcher_op(&request->filter, &row->op);
}

const char *op_table_note(const struct op_table *table, struct request *request)
{
    const struct op_row *worst = NULL;
    size_t over = 0;

    if (!table->count)
        return request_is_narrowed(request) ? "no op ran in this scope" : "this profile has no op events";
    if (table->has_only_shares)
        return "this result gives each op's share of the time, but no times";
    for (const struct op_row *row = table->rows; row < table->rows + table->count; row++) {
        if ((row->is_impossible || row->flops_util > 1 || row->hbm_util > 1) && op_row_passes(request, row)) {
            worst = worst ? worst : row;
            over++;
        }
    }
    if (!worst)
        return NULL;
    if (worst->is_impossible)
        return arena_printf(request->arena, "%s%s would pass 100%% of a peak, so that utilization is unknown: %s",
                            op_short_name(worst->op.name, request->arena),
                            over > 1 ? arena_printf(request->arena, " and %zu more", over - 1) : "",
                            worst->usage.doubt);
    return arena_printf(request->arena, "%s%s 100%% of a peak: %s", op_short_name(worst->op.name, request->arena),
                        over > 1 ? arena_printf(request->arena, " and %zu more pass", over - 1) : " passes",
                        usage_excess_cause(&worst->usage, &worst->op));
}

const struct op_table *request_ops(struct request *request)
{
    if (!request->ops) {
        struct op_table *table = arena_new(request->arena, struct op_table, 1);

        *table = op_table_compute(request);
        request->ops = table;
    }
    return request->ops;
}
