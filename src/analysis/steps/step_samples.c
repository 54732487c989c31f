#include "analysis/steps/step_samples.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/device/op_times.h"

struct sampler {
    struct request *request;
    struct step_samples out;
    struct idmap row_by_op, rows_by_host;
    VEC(uint32_t *) op_rows; /* of each host that was met: by op, its row or NONE */
    struct sieve sieve;
    struct op_time *zeros; /* for the ops of any host */
    double *values;        /* of the step at hand, by column */
    VEC(uint32_t) touched; /* the columns of ops that it has a value for */
    double *counts;        /* by column, the steps that had a value */
};

static const uint32_t *op_rows_of(struct sampler *in, const struct host *host)
{
    uint32_t known = idmap_get(&in->rows_by_host, (uintptr_t)host), *rows;

    if (known < in->op_rows.count)
        return in->op_rows.items[known];
    rows = arena_new(in->request->arena, uint32_t, host->ops.count);
    for (size_t i = 0; i < host->ops.count; i++)
        rows[i] = idmap_get(&in->row_by_op, op_hash(&host_ops(host)[i]));
    idmap_put(&in->rows_by_host, (uintptr_t)host, (uint32_t)in->op_rows.count);
    vec_push(&in->op_rows, rows);
    return rows;
}

static bool has_events(const struct step_row *row)
{
    return row->process && (row->host->has & HAS_EVENTS);
}

bool steps_have_events(const struct step_table *steps)
{
    for (size_t i = 0; i < steps->row_count; i++)
        if (!has_events(&steps->rows[i]))
            return false;
    return true;
}

/* The caller frees its ops. */
static struct device_times measure(struct sampler *in, const struct step_row *row)
{
    struct device_times device = {row->host, row->process, step_row_window(row), .sieve = NULL};

    if (in->request->filter.field == FIELD_ARGUMENT && row->process->track_count) {
        request_sieve(in->request, &in->sieve,
                      (struct scoped_track){row->host, &row->host->tracks.items[row->process->first_track]});
        device.sieve = &in->sieve;
    }
    device_ops_measure(&device, in->zeros, in->request->progress);
    return device;
}

static double busy_ps(const int64_t parts_ps[STEP_PARTS])
{
    return (double)parts_ps[STEP_COMPUTE] + (double)parts_ps[STEP_COLLECTIVE] + (double)parts_ps[STEP_TRANSFER];
}

static bool ops_have_two_clocks(const struct step_row *row)
{
    const struct track *tracks = &row->host->tracks.items[row->process->first_track];

    for (uint32_t i = 0; i < row->process->track_count; i++)
        if (tracks[i].runs_ops && track_has_two_clocks(&tracks[i]))
            return true;
    return false;
}

static void add_device(struct sampler *in, const struct step_row *row, double weight)
{
    struct device_times device = measure(in, row);
    const uint32_t *rows = op_rows_of(in, row->host);
    double drift_ps = busy_ps(row->parts_ps);

    for (size_t i = 0; i < device.ops.count; i++) {
        uint32_t column = rows[device.ops.items[i].op];

        drift_ps -= (double)device.ops.items[i].time.self_ps;
        if (column == NONE)
            continue;
        if (in->values[column] == 0)
            vec_push(&in->touched, column);
        in->values[column] += weight * (double)device.ops.items[i].time.self_ps;
        in->out.columns[column].runs += weight * (double)device.ops.items[i].time.occurrences;
    }
    if (ops_have_two_clocks(row))
        in->values[in->out.ops->count + SAMPLE_DRIFT] += weight * drift_ps;
    free(device.ops.items);
}

/* Welford's update; the variance is a sum of squares until the end. Leaves the value at 0 for the next step. */
static void take_value(struct sampler *in, size_t index)
{
    struct sample *column = &in->out.columns[index];
    double before_ps = column->mean_ps, value_ps = in->values[index];

    column->mean_ps += (value_ps - before_ps) / ++in->counts[index];
    column->variance += (value_ps - before_ps) * (value_ps - column->mean_ps);
    in->values[index] = 0;
}

/* Costs only as much as the ops that ran in the step. */
static void add_step(struct sampler *in, const struct run_step *step)
{
    size_t ops = in->out.ops->count;
    double *extras = in->values + ops, weight = 1 / (double)step->row_count, with_events = 0;

    for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++)
        with_events += has_events(row);
    for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++) {
        if (has_events(row))
            add_device(in, row, 1 / with_events);
        for (size_t i = SAMPLE_INPUT; i <= SAMPLE_HOST; i++)
            extras[i] += weight * (double)row->parts_ps[STEP_INPUT + i];
        extras[SAMPLE_STEP] += weight * (double)row->duration_ps;
    }
    extras[SAMPLE_REST] = extras[SAMPLE_STEP];
    for (size_t i = 0; i < SAMPLE_REST; i++)
        extras[SAMPLE_REST] -= extras[i];
    for (size_t i = 0; i < in->touched.count; i++) {
        extras[SAMPLE_REST] -= in->values[in->touched.items[i]];
        take_value(in, in->touched.items[i]);
    }
    for (size_t i = 0; i < SAMPLE_EXTRAS; i++)
        take_value(in, ops + i);
    in->touched.count = 0;
    in->out.steps++;
}

/* The steps in which an op did not run join its sample as zeros. */
static void finish_column(struct sampler *in, size_t index)
{
    struct sample *column = &in->out.columns[index];
    double share = in->out.steps > 0 ? in->counts[index] / in->out.steps : 0;

    column->variance =
        ratio(column->variance + pow(column->mean_ps, 2) * in->counts[index] * (1 - share), in->out.steps - 1);
    column->mean_ps *= share;
    column->runs = ratio(column->runs, in->out.steps);
}

/* Sums over a whole capture are shared out as its busy time is, which a compilation or a pause does not
 * stretch. The spread is that of the hosts that have events. */
static void share_out_sums(struct sampler *in, const struct step_table *steps, const struct step_kind *kind)
{
    const struct op_table *ops = in->out.ops;
    struct sample *extras = in->out.columns + ops->count;
    double device_steps = in->out.steps > 0 ? 0 : (double)ops->devices;

    for (size_t i = 0; in->out.steps > 0 && i < steps->row_count; i++)
        device_steps += busy_ps(kind->parts_ps) > 0
                            ? busy_ps(steps->rows[i].parts_ps) / busy_ps(kind->parts_ps)
                            : ratio((double)steps->rows[i].duration_ps, extras[SAMPLE_STEP].mean_ps);
    if (in->out.steps == 0)
        extras[SAMPLE_STEP].mean_ps = ratio((double)ops->op_ps + (double)ops->idle_ps, device_steps);
    for (size_t i = 0; i < ops->count; i++)
        in->out.columns[i] = (struct sample){
            device_steps > 0 ? (double)ops->rows[i].self_ps / device_steps : 0,
            in->out.columns[i].mean_ps > 0 ? in->out.columns[i].variance : NAN,
            ops->rows[i].occurrences == UNKNOWN ? NAN : ratio((double)ops->rows[i].occurrences, device_steps)};
    extras[SAMPLE_REST].variance = in->op_rows.count ? extras[SAMPLE_REST].variance : NAN;
}

static struct sampler sampler_start(struct request *request)
{
    const struct op_table *ops = request_ops(request);
    struct sampler in = {request, .out.ops = ops};
    size_t most_ops = 0;

    for (size_t i = 0; i < request->run->hosts.count; i++)
        most_ops = MAX(most_ops, request->run->hosts.items[i]->ops.count);
    in.zeros = xcalloc(most_ops, sizeof *in.zeros);
    for (uint32_t i = 0; i < ops->count; i++)
        idmap_put(&in.row_by_op, op_hash(&ops->rows[i].op), i);
    return in;
}

static void sampler_free(struct sampler *in)
{
    free(in->zeros);
    free(in->values);
    free(in->counts);
    free(in->touched.items);
    free(in->op_rows.items);
    idmap_free(&in->row_by_op);
    idmap_free(&in->rows_by_host);
}

struct step_samples step_samples_compute(struct request *request, const struct step_kind *kind,
                                         const struct run_step *without, const struct run_step *only)
{
    const struct step_table *steps = request_steps(request);
    struct sampler in = sampler_start(request);
    size_t columns = in.out.ops->count + SAMPLE_EXTRAS;

    in.out.columns = arena_new(request->arena, struct sample, columns);
    in.values = xcalloc(columns, sizeof *in.values);
    in.counts = xcalloc(columns, sizeof *in.counts);
    for (const struct run_step *step = steps->steps;
         kind && step < steps->steps + steps->step_count && !is_cancelled(request->progress); step++)
        if (only ? step == only : step != without && step_counts(kind, step))
            add_step(&in, step);
    for (size_t i = 0; i < columns; i++)
        finish_column(&in, i);
    if (!kind || !steps_have_events(steps))
        share_out_sums(&in, steps, kind);
    in.out.freedom = fmax(in.out.steps - 1, 0);
    sampler_free(&in);
    return in.out;
}

const int64_t *step_times_of_ops(struct request *request, const bool *is_selected)
{
    const struct step_table *steps = request_steps(request);
    struct sampler in = sampler_start(request);
    int64_t *times_ps = arena_new(request->arena, int64_t, steps->step_count);

    for (size_t s = 0; s < steps->step_count && !is_cancelled(request->progress); s++) {
        const struct run_step *step = &steps->steps[s];

        for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++) {
            struct device_times device = measure(&in, row);
            const uint32_t *rows = op_rows_of(&in, row->host);
            int64_t sum_ps = 0;

            for (size_t i = 0; i < device.ops.count; i++)
                if (rows[device.ops.items[i].op] != NONE && is_selected[rows[device.ops.items[i].op]])
                    sum_ps = add_capped(sum_ps, device.ops.items[i].time.self_ps);
            times_ps[s] = MAX(times_ps[s], sum_ps);
            free(device.ops.items);
        }
    }
    sampler_free(&in);
    return times_ps;
}
