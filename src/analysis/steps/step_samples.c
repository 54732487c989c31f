#include "analysis/steps/step_samples.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/device/op_times.h"

struct sampler {
    struct request *request;
    struct step_samples out;
    struct idmap row_by_op, rows_by_host;
    VEC(uint32_t *) op_rows; /* of each host that was met: by op, its row or NONE */
    double *values;          /* of the step at hand */
    bool lacks_events;       /* on some device */
};

static uint64_t hash_op(const struct op *op)
{
    return hash_mix(op_key_of(op).program_hash, op_key_of(op).name_hash);
}

static const uint32_t *op_rows_of(struct sampler *in, const struct host *host)
{
    uint32_t known = idmap_get(&in->rows_by_host, (uintptr_t)host), *rows;

    if (known < in->op_rows.count)
        return in->op_rows.items[known];
    rows = arena_new(in->request->arena, uint32_t, host->ops.count);
    for (size_t i = 0; i < host->ops.count; i++)
        rows[i] = idmap_get(&in->row_by_op, hash_op(&host_ops(host)[i]));
    idmap_put(&in->rows_by_host, (uintptr_t)host, (uint32_t)in->op_rows.count);
    vec_push(&in->op_rows, rows);
    return rows;
}

static bool has_events(const struct step_row *row)
{
    return row->process && !row->host->summary;
}

static void add_device(struct sampler *in, const struct step_row *row, double weight)
{
    struct device_times device = {row->host, row->process, step_row_window(row), .sieve = NULL};
    const uint32_t *rows = op_rows_of(in, row->host);

    device_times_measure(&device, in->request->progress);
    for (size_t i = 0; i < device.ops.count; i++)
        if (rows[device.ops.items[i].op] != NONE)
            in->values[rows[device.ops.items[i].op]] += weight * (double)device.ops.items[i].time.self_ps;
    free(device.ops.items);
}

/* Welford's update; the variances are sums of squares until the end. */
static void add_step(struct sampler *in, const struct run_step *step)
{
    size_t ops = in->out.ops->count;
    double *extras = in->values + ops, weight = 1 / (double)step->row_count, with_events = 0;

    memset(in->values, 0, (ops + SAMPLE_EXTRAS) * sizeof *in->values);
    for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++)
        with_events += has_events(row);
    for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++) {
        if (has_events(row))
            add_device(in, row, 1 / with_events);
        for (size_t i = SAMPLE_INPUT; i < SAMPLE_REST; i++)
            extras[i] += weight * (double)row->parts_ps[STEP_INPUT + i];
        extras[SAMPLE_STEP] += weight * (double)row->duration_ps;
    }
    extras[SAMPLE_REST] = extras[SAMPLE_STEP];
    for (size_t i = 0; i < ops + SAMPLE_REST; i++)
        extras[SAMPLE_REST] -= in->values[i];
    in->out.steps++;
    for (size_t i = 0; i < ops + SAMPLE_EXTRAS; i++) {
        struct sample *column = &in->out.columns[i];
        double before_ps = column->mean_ps;

        column->mean_ps += (in->values[i] - before_ps) / in->out.steps;
        column->variance += (in->values[i] - before_ps) * (in->values[i] - column->mean_ps);
    }
}

/* Sums over a whole capture are shared out as its time is. The spread is that of the hosts that have events. */
static void share_out_sums(struct sampler *in, const struct step_table *steps)
{
    const struct op_table *ops = in->out.ops;
    struct sample *extras = in->out.columns + ops->count;
    double device_steps = in->out.steps > 0 ? 0 : (double)ops->devices;

    for (size_t i = 0; in->out.steps > 0 && i < steps->row_count; i++)
        device_steps += ratio((double)steps->rows[i].duration_ps, extras[SAMPLE_STEP].mean_ps);
    if (in->out.steps == 0)
        extras[SAMPLE_STEP].mean_ps = ratio((double)ops->op_ps + (double)ops->idle_ps, device_steps);
    for (size_t i = 0; i < ops->count; i++)
        in->out.columns[i] = (struct sample){device_steps > 0 ? (double)ops->rows[i].self_ps / device_steps : 0,
                                             in->out.columns[i].mean_ps > 0 ? in->out.columns[i].variance : NAN};
    extras[SAMPLE_REST].variance = in->op_rows.count ? extras[SAMPLE_REST].variance : NAN;
}

struct step_samples step_samples_compute(struct request *request, const struct step_kind *kind,
                                         const struct run_step *without, const struct run_step *only)
{
    const struct step_table *steps = request_steps(request);
    const struct op_table *ops = request_ops(request);
    struct sampler in = {request,
                         {ops, arena_new(request->arena, struct sample, ops->count + SAMPLE_EXTRAS), 0, 0},
                         .values = xcalloc(ops->count + SAMPLE_EXTRAS, sizeof *in.values),
                         .lacks_events = !kind};

    for (uint32_t i = 0; i < ops->count; i++)
        idmap_put(&in.row_by_op, hash_op(&ops->rows[i].op), i);
    for (size_t i = 0; i < steps->row_count; i++)
        in.lacks_events |= !has_events(&steps->rows[i]);
    for (const struct run_step *step = steps->steps;
         kind && step < steps->steps + steps->step_count && !is_cancelled(request->progress); step++)
        if (only ? step == only : step != without && step_counts(kind, step))
            add_step(&in, step);
    for (size_t i = 0; i < ops->count + SAMPLE_EXTRAS; i++)
        in.out.columns[i].variance = ratio(in.out.columns[i].variance, in.out.steps - 1);
    if (in.lacks_events)
        share_out_sums(&in, steps);
    in.out.freedom = fmax(in.out.steps - 1, 0);
    free(in.values);
    free(in.op_rows.items);
    idmap_free(&in.row_by_op);
    idmap_free(&in.rows_by_host);
    return in.out;
}
