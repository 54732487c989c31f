#include "export/export_summary.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/device/collective_runs.h"
#include "analysis/device/device_time.h"
#include "analysis/device/op_times.h"
#include "analysis/events/diagnostics.h"
#include "analysis/layers/device_layers.h"
#include "analysis/memory/allocators.h"
#include "analysis/ops/kernels.h"
#include "analysis/steps/gaps.h"
#include "analysis/steps/step_table.h"
#include "model/op_message.h"
#include "proto/summary.pb-c.h"

struct writer {
    const struct host *host;
    enum needs needs;
    struct request request;
    struct intern texts;
    struct wire_out part;
};

static uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static void put_values(struct wire_out *table, const int64_t *values, size_t count)
{
    if (!table->count)
        wire_put_varint(table, zigzag((int64_t)count));
    for (size_t i = 0; i < count; i++)
        wire_put_varint(table, zigzag(values[i]));
}

#define put_row(table, ...) put_values(table, (const int64_t[]){__VA_ARGS__}, COUNT(((const int64_t[]){__VA_ARGS__})))

static int64_t bits_of(double real)
{
    int64_t bits;

    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* A range is its start and its length, which is -1 if there is none. */
#define RANGE(range)                                                                                                   \
    (range).from_ps > (range).until_ps ? 0 : (range).from_ps,                                                          \
        (range).from_ps > (range).until_ps ? -1 : range_length(range)

static int64_t text_index(struct writer *in, const char *text)
{
    return intern_add(&in->texts, text, strlen(text));
}

static void put_op_times(struct writer *in, const struct process *process, struct wire_out *out)
{
    struct device_times device = {in->host, process, ALL_TIME, .sieve = NULL};

    if (process->runs_ops || (process->kind == PROCESS_HOST && process->track_count))
        device_times_measure(&device, in->request.progress);
    for (size_t i = 0; i < device.ops.count; i++) {
        const struct op_time *time = &device.ops.items[i].time;

        put_row(&in->part, device.ops.items[i].op, time->occurrences, time->total_ps, time->self_ps, time->eager_ps,
                bits_of(time->runs), bits_of(time->overrun_ps), bits_of(time->extra_ps), bits_of(time->declared_flops),
                bits_of(time->declared_model_flops), bits_of(time->declared_bytes));
    }
    wire_put_integer(out, 13, (uint64_t)device.idle_ps);
    wire_put_message(out, 14, &in->part);
    free(device.ops.items);
}

static void put_steps(struct writer *in, struct wire_out *out)
{
    const struct steps *steps = host_steps(in->host);

    for (const struct step *step = steps->all.items; step && step < steps->all.items + steps->all.count; step++)
        put_row(&in->part, text_index(in, step->title), text_index(in, step->programs), step->number, step->inferred,
                step->partial, RANGE(step->marker), step->load.is_served, step->load.phase, step->load.batch_size,
                step->load.tokens);
    wire_put_message(out, 14, &in->part);
}

static void put_step_places(struct writer *in, const struct process *process, struct wire_out *out)
{
    const struct steps *steps = host_steps(in->host);

    for (size_t device = 0; device < steps->devices.count; device++) {
        if (steps->devices.items[device] != process)
            continue;
        for (size_t i = 0; i < steps->all.count; i++)
            put_row(&in->part, RANGE(steps->all.items[i].on[device].work),
                    RANGE(steps->all.items[i].on[device].window));
        wire_put_integer(out, 9, true);
        wire_put_message(out, 15, &in->part);
    }
}

#define COPIES(copies) (copies).count, (copies).time_ps, (copies).bytes

static void put_step_parts(struct writer *in, const struct process *process, struct wire_out *out)
{
    const struct step_table *steps = request_steps(&in->request);

    _Static_assert(STEP_PARTS == 8 && DIRECTION_COUNT == 4, "the columns are a stored format");
    for (const struct step_row *row = steps->rows; row && row < steps->rows + steps->row_count; row++) {
        const int64_t *parts = row->parts_ps;

        if (row->process == process)
            put_row(&in->part, row->index, parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6],
                    parts[7], row->inferred_input_ps, row->to_device_ps, row->untraced_ps, row->after_sync_ps[0],
                    row->after_sync_ps[1], row->after_sync_ps[2], COPIES(row->copies[1]), COPIES(row->copies[2]),
                    COPIES(row->copies[3]), row->short_gaps, row->short_gaps_ps[0], row->short_gaps_ps[1],
                    row->short_gaps_ps[2]);
    }
    wire_put_message(out, 16, &in->part);
}

/* A start counts from the one before, and the exposed time down from the length. */
static void put_collective_runs(struct writer *in, const struct process *process, struct wire_out *out)
{
    const struct collective_runs *runs = collective_runs_on(in->host, process);

    for (const struct collective_run *run = runs->all.items; run && run < runs->all.items + runs->all.count; run++)
        put_row(&in->part, runs->collectives.items[run->collective].op - host_ops(in->host), run->step, run->turn,
                run->receives + 2 * run->is_adrift,
                run->span.from_ps - (run > runs->all.items ? run[-1].span.from_ps : 0), range_length(run->span),
                run->done_from_ps - run->span.from_ps, range_length(run->span) - run->exposed_ps);
    wire_put_message(out, 17, &in->part);
    for (size_t i = 0; i < runs->collectives.count; i++) {
        const struct collective *collective = &runs->collectives.items[i];

        put_row(&in->part, collective->op - host_ops(in->host), collective->group, collective->facts.groups.size);
    }
    wire_put_message(out, 19, &in->part);
}

static void put_causes(struct writer *in, struct wire_out *out)
{
    const struct causes *causes = host_causes(in->host);

    for (const struct cause *cause = causes->all.items; cause && cause < causes->all.items + causes->all.count; cause++)
        put_row(&in->part, text_index(in, cause->name), cause->step, cause->part, cause->time_ps);
    wire_put_message(out, 15, &in->part);
}

static void put_kernels(struct writer *in, const struct process *process, struct wire_out *out)
{
    struct kernel_table kernels = kernels_of_device(&in->request, in->host, process);

    for (const struct kernel_row *row = kernels.rows; row && row < kernels.rows + kernels.count; row++) {
        const char *const texts[] = {row->name, row->op_name, row->launch.grid, row->launch.block};
        const int64_t amounts[] = {row->op ? row->op - host_ops(in->host) + 1 : 0,
                                   row->occurrences,
                                   row->total_ps,
                                   row->min_ps,
                                   row->max_ps,
                                   row->op_ps};

        for (unsigned i = 0; i < COUNT(texts); i++)
            wire_put_text(&in->part, 1 + i, texts[i] ? texts[i] : "");
        wire_put_integer(&in->part, 5, zigzag(row->launch.registers));
        wire_put_integer(&in->part, 6, zigzag(row->launch.shared_bytes));
        wire_put_real(&in->part, 7, row->launch.occupancy_share);
        for (unsigned i = 0; i < COUNT(amounts); i++)
            wire_put_integer(&in->part, 8 + i, (uint64_t)amounts[i]);
        wire_put_message(out, 18, &in->part);
    }
}

static void put_layer_ops(struct writer *in, const struct layer_ops *ops, size_t layers, unsigned field,
                          struct wire_out *out)
{
    struct wire_out times = {0};

    for (const struct layer_op *op = ops->items; op && op < ops->items + ops->count; op++) {
        const int64_t values[] = {
            text_index(in, op->name), op->op - host_ops(in->host), op->is_kernel, op->varies, op->runs, op->total_ps};

        for (unsigned i = 0; i < COUNT(values); i++)
            wire_put_integer(&in->part, 1 + i, (uint64_t)values[i]);
        for (size_t layer = 0; layer < layers; layer++)
            wire_put_varint(&times, (uint64_t)op->layer_ps[layer]);
        if (layers)
            wire_put_message(&in->part, 7, &times);
        wire_put_message(out, field, &in->part);
    }
    free(times.items);
}

static void put_layers(struct writer *in, const struct process *process, struct wire_out *out)
{
    struct layer_sums sums = device_layers(in->host, process, ALL_TIME, in->request.arena, in->request.progress);
    struct wire_out layers = {0}, message = {0};

    for (const struct layer_block *block = sums.blocks.items; block && block <= vec_last(&sums.blocks); block++) {
        wire_put_text(&message, 1, block->kind);
        wire_put_text(&message, 2, block->pass);
        wire_put_integer(&message, 3, block->rounds);
        wire_put_integer(&message, 4, (uint64_t)block->steps);
        for (size_t layer = 0; layer < block->layers; layer++)
            wire_put_varint(&in->part, (uint64_t)text_index(in, block->names[layer]));
        wire_put_message(&message, 5, &in->part);
        put_layer_ops(in, &block->ops, block->layers, 6, &message);
        wire_put_message(&layers, 1, &message);
    }
    put_layer_ops(in, &sums.outside, 0, 2, &layers);
    wire_put_integer(&layers, 3, sums.too_long);
    wire_put_message(out, 20, &layers);
    free(layers.items);
    free(message.items);
}

static void put_process(struct writer *in, const struct process *process, struct wire_out *out)
{
    const struct position *at = &process->position;
    const int64_t position[] = {at->ordinal, at->chip, at->core, at->id, at->x, at->y, at->z};
    double peaks[3 + MEMORY_COUNT * ACCESS_COUNT] = {process->peaks.flops, process->peaks.hbm, process->bus_bandwidth};

    memcpy(peaks + 3, process->peaks.on_chip, sizeof process->peaks.on_chip);
    wire_put_text(out, 1, process->name);
    wire_put_integer(out, 2, process->kind);
    wire_put_text(out, 3, process->chip);
    wire_put_text(out, 4, process->model ? process->model->name : "");
    for (size_t i = 0; i < COUNT(peaks); i++)
        wire_put_real(out, 5, peaks[i]);
    for (size_t i = 0; i < COUNT(position); i++)
        wire_put_integer(out, 6, zigzag(position[i]));
    wire_put_integer(out, 7, process->track_count > 0);
    wire_put_integer(out, 8, process->runs_ops);
    put_op_times(in, process, out);
    put_step_places(in, process, out);
    put_step_parts(in, process, out);
    put_kernels(in, process, out);
    if (!process->runs_ops)
        return;

    const struct device_time *time = device_time(in->host, process);

    wire_put_integer(out, 10, zigzag(time->span.from_ps));
    wire_put_integer(out, 11, zigzag(time->span.until_ps));
    wire_put_integer(out, 12, (uint64_t)device_on_duty_ps(time, time->span));
    put_collective_runs(in, process, out);
    if (in->needs != NEEDS_OPS)
        put_layers(in, process, out);
}

static void put_remarks(struct writer *in, struct wire_out *out)
{
    struct diagnostic_rows diagnostics = diagnostics_compute(in->request.run, in->request.arena);
    struct allocators allocators = allocators_compute(&in->request);

    for (const struct diagnostic_row *row = diagnostics.items; row < diagnostics.items + diagnostics.count; row++) {
        wire_put_integer(&in->part, 1, row->is.severity);
        wire_put_text(&in->part, 2, row->is.code);
        wire_put_text(&in->part, 3, row->is.message);
        wire_put_integer(&in->part, 4, (uint64_t)row->is.count);
        wire_put_message(out, 10, &in->part);
    }
    for (size_t i = 0; i < in->host->facts.count; i++) {
        wire_put_text(&in->part, 1, in->host->facts.items[i].name);
        wire_put_text(&in->part, 2, in->host->facts.items[i].value);
        wire_put_message(out, 11, &in->part);
    }
    for (size_t i = 0; i < allocators.count; i++) {
        const struct snapshot *peak = &allocators.items[i].snapshots[allocators.items[i].peak_position];

        wire_put_text(&in->part, 1, peak->allocator);
        wire_put_integer(&in->part, 2, zigzag(peak->at_ps));
        wire_put_integer(&in->part, 3, zigzag(snapshot_used_bytes(peak)));
        wire_put_integer(&in->part, 4, zigzag(peak->free_bytes));
        wire_put_real(&in->part, 5, peak->fragmentation_share);
        wire_put_message(out, 12, &in->part);
    }
}

static void put_host(struct writer *in, struct wire_out *out)
{
    const struct host *host = in->host;
    struct wire_out process = {0};

    wire_put_text(out, 1, SUMMARY_MAGIC);
    wire_put_integer(out, 2, SUMMARY_VERSION);
    wire_put_text(out, 3, host->name);
    wire_put_integer(out, 4, zigzag(host->epoch_ns));
    wire_put_integer(out, 5, zigzag(host->span.from_ps));
    wire_put_integer(out, 6, zigzag(host->span.until_ps));
    wire_put_integer(out, 7, (uint64_t)host_event_count(host));
    for (size_t i = 0; i < host->ops.count; i++) {
        op_put(&in->part, &host_ops(host)[i]);
        wire_put_message(out, 8, &in->part);
    }
    for (size_t i = 0; i < host->processes.count; i++) {
        put_process(in, &host->processes.items[i], &process);
        wire_put_message(out, 9, &process);
    }
    put_remarks(in, out);
    put_steps(in, out);
    put_causes(in, out);
    for (size_t i = 0; i < in->texts.all.count; i++)
        wire_put_text(out, 13, in->texts.all.items[i].bytes);
    wire_put_integer(out, 16, host->has & HAS_EVENTS);
    wire_put_integer(out, 2047, true);
    free(process.items);
}

struct wire_out summary_write(const struct host *host, enum needs needs, const struct progress *progress)
{
    struct run alone = {
        .name = host->name, .hosts = {(struct host *[]){(struct host *)host}, 1, 1}, .span = host->span};
    struct query query = query_default();
    struct writer in = {.host = host, .needs = needs};
    struct wire_out out = {0};
    struct arena scratch = {0};
    struct error never;

    if (host->stored.summary) {
        vec_reserve(&out, summary__host__get_packed_size(host->stored.summary));
        out.count = summary__host__pack(host->stored.summary, out.items);
        return out;
    }
    request_open(&in.request, &alone, &query, &scratch, progress, &never);
    put_host(&in, &out);
    request_close(&in.request, &never);
    intern_free(&in.texts);
    free(in.part.items);
    arena_free(&scratch);
    return out;
}
