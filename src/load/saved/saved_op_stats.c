/* XProf's cache, OpStats: ops, steps on each core, kernels and tf.functions. */
#include <inttypes.h>

#include "base/message.h"
#include "base/text.h"
#include "load/saved/saved.h"
#include "names/ops.h"

static const char *program_named(struct saved_reader *reader, const Saved__OpStats *stats, uint64_t id)
{
    const char *name = "program";

    for (size_t i = 0; i < stats->n_programs; i++)
        name = stats->programs[i]->key == id ? stats->programs[i]->value : name;
    return host_text(reader->host, arena_printf(&reader->host->arena, "%s(%" PRIu64 ")", name, id));
}

static struct saved_op op_of(struct saved_reader *reader, const Saved__OpStats *stats,
                             const Saved__OpStats__Op *message, bool on_host)
{
    struct saved_op saved = on_host ? saved_framework_op(reader, message->name, message->category)
                                    : (struct saved_op){.op = op_blank(message->name)};
    struct op *op = &saved.op;

    op->category = *message->category ? message->category : op->category;
    op->provenance = on_host ? op->provenance : message->provenance;
    op->expression = message->expression;
    op->duplicate_of = message->deduplicated_name;
    op->program_id = message->program_id;
    op->program = message->program_id ? program_named(reader, stats, message->program_id) : "";
    op->cost = saved_cost(fmax(message->model_flops, (double)message->old_model_flops),
                          fmax(message->flops, (double)message->old_flops), (double)message->bytes,
                          message->n_breakdown ? 0 : NAN);
    for (size_t i = 0; i < message->n_breakdown; i++) {
        const Saved__OpStats__Access *access = message->breakdown[i];

        if (access->memory_space - 1 < MEMORY_COUNT && access->operation >= 1 && access->operation <= ACCESS_COUNT)
            op->cost.traffic[access->memory_space - 1][access->operation - 1] += (double)access->size;
    }
    saved_take_source(reader, op, message->source_info);
    return (struct saved_op){*op, message->occurrences, message->time_ps, message->self_time_ps, message->is_eager};
}

static void take_ops(struct saved_reader *reader, const Saved__OpStats *stats, bool on_host)
{
    const Saved__OpStats__Table *table = on_host ? stats->host_ops : stats->device_ops;
    struct saved_ops *ops = on_host ? &reader->host_ops : &reader->device_ops;

    if (!table || !table->n_ops || !saved_prefers_ops(ops, DETAIL_ALL))
        return;
    for (size_t i = 0; i < table->n_ops; i++)
        saved_add_op(ops, op_of(reader, stats, table->ops[i], on_host));
}

static enum step_part part_of_class(int32_t group)
{
    static const struct {
        int32_t group;
        enum step_part part;
    } known[] = {{10, STEP_HOST},        {60, STEP_COMPILE},  {80, STEP_TRANSFER},  {90, STEP_LAUNCH},
                 {100, STEP_COLLECTIVE}, {110, STEP_INPUT},   {120, STEP_TRANSFER}, {130, STEP_TRANSFER},
                 {140, STEP_COMPUTE},    {150, STEP_COMPUTE}, {160, STEP_TRANSFER}, {170, STEP_INPUT}};

    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].group == group)
            return known[i].part;
    return STEP_OTHER;
}

static void split_step(struct saved_reader *reader, const Saved__Any *any, int64_t parts_ps[STEP_PARTS])
{
    const Saved__OpStats__Breakdown *breakdown =
        any ? message_decode(&saved__op_stats__breakdown__descriptor, any->value.data, any->value.len,
                             &reader->host->arena)
            : NULL;

    for (size_t i = 0; breakdown && !breakdown->n_categories && i < breakdown->n_classes; i++) {
        int64_t *part_ps = &parts_ps[part_of_class(breakdown->classes[i]->key)];

        *part_ps = add_capped(*part_ps, breakdown->classes[i]->value);
    }
    for (size_t i = 0; breakdown && i < breakdown->n_categories; i++) {
        struct op op = op_blank("");

        op.category = breakdown->categories[i]->key;
        op_classify(&op, &reader->host->arena);

        int64_t *part_ps = &parts_ps[equals(op.category, "IDLE") ? STEP_OTHER : op_part(&op)];

        *part_ps = add_capped(*part_ps, breakdown->categories[i]->value);
    }
}

static void name_core(struct saved_reader *reader, const Saved__OpStats *stats, uint32_t id, struct step_row *row)
{
    const Saved__OpStats__Topology *topology = stats->environment ? stats->environment->topology : NULL;

    row->device = arena_printf(&reader->host->arena, "core %" PRIu32, id);
    for (size_t i = 0; i < stats->n_cores; i++) {
        const Saved__OpStats__Core *core = stats->cores[i]->value;

        if (stats->cores[i]->key != id || !core)
            continue;
        row->host_name = *core->hostname ? core->hostname : row->host_name;
        row->device = arena_printf(&reader->host->arena, "core %" PRIu32, core->device_ordinal);
        row->position.chip = core->global_chip_id;
        row->position.core = core->core_num;
    }
    if (topology)
        saved_place_core(row, topology->locations, topology->n_locations);
}

static void take_steps(struct saved_reader *reader, const Saved__OpStats *stats)
{
    if (!stats->step_db || !stats->step_db->n_steps || !saved_prefers_steps(reader, DETAIL_ALL))
        return;
    for (size_t i = 0; i < stats->step_db->n_steps; i++) {
        const Saved__OpStats__Step *step = stats->step_db->steps[i];

        for (size_t j = 0; j < step->n_cores; j++) {
            int64_t parts_ps[STEP_PARTS] = {0};

            if (!step->cores[j]->value)
                continue;
            split_step(reader, step->cores[j]->value->breakdown, parts_ps);
            name_core(reader, stats, step->cores[j]->key,
                      saved_add_step(reader, step->number, step->cores[j]->value->duration_ps, parts_ps));
        }
    }
}

static void take_function(struct saved_reader *reader, const char *name, const Saved__OpStats__Function *function)
{
    static const unsigned compilers[] = {0, COMPILER_OTHER, COMPILER_OTHER | COMPILER_XLA, COMPILER_XLA,
                                         COMPILER_OTHER};
    struct function_row row = {
        .name = name, .framework = "TensorFlow", .tracing_count = function->tracing_count, .host = reader->host};

    row.compiler = (uint32_t)function->compiler < COUNT(compilers) ? compilers[function->compiler] : 0;
    for (size_t i = 0; i < function->n_modes; i++) {
        uint32_t mode = (uint32_t)function->modes[i]->key - 1;

        if (mode < CALL_MODES && function->modes[i]->value) {
            row.calls_by_mode[mode] = function->modes[i]->value->count;
            row.self_ps_by_mode[mode] = function->modes[i]->value->self_time_ps;
        }
    }
    row.compiles = row.calls_by_mode[CALL_TRACED];
    row.compile_ps = row.self_ps_by_mode[CALL_TRACED];
    vec_push(&reader->host->stored.functions, row);
}

void saved_take_op_stats(struct saved_reader *reader, const void *message)
{
    const Saved__OpStats *stats = message;

    if (stats->environment) {
        saved_note_device(reader, stats->environment->device_type, stats->environment->device_core_count);
        saved_note_job(reader, stats->environment->build, stats->environment->tasks, stats->environment->n_tasks);
    }
    if (stats->peaks) {
        reader->peak_flops = stats->peaks->teraflops * 1e12;
        reader->peak_bandwidth =
            (stats->peaks->n_gigabytes ? stats->peaks->gigabytes[0] : stats->peaks->old_hbm_gigabytes) * 1e9;
    }
    take_ops(reader, stats, false);
    take_ops(reader, stats, true);
    take_steps(reader, stats);
    if (stats->kernels)
        saved_take_kernel_stats(reader, stats->kernels);
    for (size_t i = 0; !reader->has_events && stats->functions && i < stats->functions->n_functions; i++)
        if (stats->functions->functions[i]->value)
            take_function(reader, stats->functions->functions[i]->key, stats->functions->functions[i]->value);
    saved_note_diagnostics(reader, stats->diagnostics);
}
