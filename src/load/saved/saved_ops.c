/* Saved ops and kernels. */
#include <inttypes.h>

#include "base/builder.h"
#include "base/text.h"
#include "load/saved/saved.h"
#include "names/scopes.h"

#define GIB 1073741824.0

bool saved_prefers_ops(struct saved_ops *ops, enum detail detail)
{
    if (detail <= ops->detail)
        return false;
    ops->detail = detail;
    ops->all.count = 0;
    ops->idle_ps = 0;
    ops->has_only_shares = false;
    return true;
}

void saved_add_op(struct saved_ops *ops, struct saved_op op)
{
    op.total_ps = CLAMP(op.total_ps, 0, TIME_LIMIT);
    op.self_ps = CLAMP(op.self_ps, 0, op.total_ps);
    /* The compiler cannot see into a custom call: any figure is its author's. */
    if (equals(op.op.category, "custom-call") && op.op.cost.basis == COST_PROFILE)
        op.op.cost.basis = op.op.cost.flops > 0 || op.op.cost.bytes > 0 ? COST_ESTIMATE : COST_UNKNOWN;
    if (equals(op.op.name, "IDLE"))
        ops->idle_ps = op.self_ps;
    else
        vec_push(&ops->all, op);
}

/* XProf writes zeros for a cost that it does not know. */
struct cost saved_cost(double flops, double scaled_flops, double bytes, double hbm_bytes)
{
    struct cost cost = {.flops = fmax(flops > 0 ? flops : scaled_flops, 0),
                        .scaled_flops = fmax(scaled_flops > 0 ? scaled_flops : flops, 0),
                        .bytes = fmax(bytes, 0),
                        .basis = COST_PROFILE};

    cost.traffic[MEMORY_HBM][ACCESS_READ] = fmax(isnan(hbm_bytes) ? bytes : hbm_bytes, 0);
    return cost.flops > 0 || cost.bytes > 0 ? cost : (struct cost){0};
}

struct saved_op saved_framework_op(struct saved_reader *reader, const char *name, const char *type)
{
    struct op op = op_blank(host_text(reader->host, name));
    const char *provenance = arena_printf(&reader->host->arena, "%s:%s", name, type);

    op.category = *type ? host_text(reader->host, type) : op.category;
    op.provenance =
        framework_op_parse(provenance).name.length == strlen(name) && !equals(type, "Unknown") ? provenance : "";
    return (struct saved_op){.op = op};
}

void saved_take_source(struct saved_reader *reader, struct op *op, const Saved__SourceInfo *source)
{
    if (source && *source->file_name) {
        op->source = arena_printf(&reader->host->arena, "%s:%d", source->file_name, source->line_number);
        op->stack = source->stack_frame;
    }
}

void saved_add_top_op(struct saved_reader *reader, const char *name, const char *type, double share)
{
    struct saved_ops *ops = &reader->device_ops;
    struct saved_op op = saved_framework_op(reader, name, type);

    if (!ops->all.count) {
        struct op rest = op_blank("(not listed)");

        rest.op_class = CLASS_UNKNOWN;
        saved_add_op(ops, (struct saved_op){rest, 0, saved_ps(1, NOMINAL_PS), saved_ps(1, NOMINAL_PS), false});
    }
    op.total_ps = op.self_ps = MIN(saved_ps(share, NOMINAL_PS), ops->all.items->self_ps);
    ops->all.items->total_ps = ops->all.items->self_ps -= op.self_ps;
    ops->has_only_shares = true;
    saved_add_op(ops, op);
}

void saved_take_framework_stats(struct saved_reader *reader, const void *message)
{
    const Saved__FrameworkStats *stats = message;
    const Saved__FrameworkStats__Table *table = stats->with_idle ? stats->with_idle : stats->without_idle;
    bool takes[] = {table && saved_prefers_ops(&reader->device_ops, DETAIL_FRAMEWORK),
                    table && saved_prefers_ops(&reader->host_ops, DETAIL_FRAMEWORK)};

    saved_note_device(reader, stats->device_type, 0);
    for (size_t i = 0; table && i < table->n_records; i++) {
        const Saved__FrameworkStats__Record *record = table->records[i];
        struct saved_op op = saved_framework_op(reader, record->op_name, record->op_type);
        bool on_host = equals(record->host_or_device, "Host");

        op.runs = record->occurrences;
        op.total_ps = saved_ps(record->total_time_in_us, 1e6);
        op.self_ps = saved_ps(record->total_self_time_in_us, 1e6);
        op.is_eager = record->is_eager;
        op.op.cost = saved_cost(0, record->measured_flop_rate * record->total_time_in_us * 1e3,
                                record->measured_memory_bw * GIB * record->total_time_in_us / 1e6, NAN);
        if (takes[on_host])
            saved_add_op(on_host ? &reader->host_ops : &reader->device_ops, op);
    }
}

static const char *joined(struct saved_reader *reader, const int64_t *numbers, size_t count)
{
    struct builder text = {0};

    builder_join(&text, numbers, count);
    return builder_finish(&text, &reader->host->arena);
}

void saved_take_kernel_stats(struct saved_reader *reader, const void *message)
{
    const Saved__KernelStats *stats = message;

    if (reader->has_events || reader->host->stored.kernels.count)
        return;
    for (size_t i = 0; i < stats->n_reports; i++) {
        const Saved__KernelStats__Report *report = stats->reports[i];

        vec_push(&reader->host->stored.kernels,
                 (struct kernel_row){.name = report->name,
                                     .op_name = report->op_name,
                                     .launch = {joined(reader, report->grid_dim, report->n_grid_dim),
                                                joined(reader, report->block_dim, report->n_block_dim),
                                                report->registers_per_thread ? report->registers_per_thread : UNKNOWN,
                                                (int64_t)report->static_shmem_bytes + report->dynamic_shmem_bytes,
                                                report->occupancy_pct > 0 ? report->occupancy_pct / 100.0 : NAN},
                                     .occurrences = MAX(report->occurrences, 1),
                                     .total_ps = saved_ps((double)report->total_duration_ns, 1e3),
                                     .min_ps = saved_ps((double)report->min_duration_ns, 1e3),
                                     .max_ps = saved_ps((double)report->max_duration_ns, 1e3),
                                     .tensor_core = report->is_kernel_using_tensor_core ? ANSWER_YES : ANSWER_NO,
                                     .host = reader->host});
    }
}
