/* XProf's pages as JSON tables. Which one a table is shows in the ids of its columns. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "load/common/json_message.h"
#include "load/saved/saved.h"

#define GIB 1073741824.0

struct row {
    struct saved_reader *reader;
    const json_t *columns, *cells;
};

static const char *column_id(const json_t *columns, size_t index)
{
    const char *id = json_string_value(json_object_get(json_array_get(columns, index), "id"));

    return id ? id : "";
}

static size_t column_with(const json_t *columns, const char *id)
{
    size_t index = 0;

    while (index < json_array_size(columns) && !equals(column_id(columns, index), id))
        index++;
    return index < json_array_size(columns) ? index : SIZE_MAX;
}

static const json_t *cell(const struct row *row, const char *id)
{
    return json_object_get(json_array_get(row->cells, column_with(row->columns, id)), "v");
}

static const char *text(const struct row *row, const char *id)
{
    return json_is_string(cell(row, id)) ? host_text(row->reader->host, json_string_value(cell(row, id))) : "";
}

static double amount(const struct row *row, const char *id)
{
    return json_amount(cell(row, id));
}

static int64_t count(const struct row *row, const char *id)
{
    return round_capped(fmax(amount(row, id), 0));
}

/* Times are microseconds, FLOP rates are per nanosecond, and bandwidths are GiB a second. */
static struct saved_op measured(const struct row *row, struct op op)
{
    double us = amount(row, "total_time");
    double flop_rate =
        cell(row, "normalized_flop_rate") ? amount(row, "normalized_flop_rate") : amount(row, "measured_flop_rate");

    op.cost = saved_cost(amount(row, "model_flop_rate") * us * 1e3, flop_rate * us * 1e3,
                         amount(row, "measured_memory_bw") * GIB * us / 1e6, amount(row, "hbm_bw") * GIB * us / 1e6);
    return (struct saved_op){op, count(row, "occurrences"), saved_ps(us, 1e6),
                             saved_ps(amount(row, "total_self_time"), 1e6), equals(text(row, "eager"), "Eager")};
}

static void take_hlo_op(const struct row *row)
{
    bool is_roofline = cell(row, "operation");
    const char *program = text(row, is_roofline ? "hlo_module_id" : "program_id");
    struct op op = op_blank(text(row, is_roofline ? "operation" : "hlo_op_name"));

    /* The roofline lists every op twice, and whole programs too. */
    if (is_roofline && (!json_is_true(cell(row, "include_infeed_outfeed")) || equals(op.name, "Program") ||
                        !is_one_of(text(row, "step"), "Total")))
        return;
    op.program =
        *program ? host_text(row->reader->host, arena_printf(&row->reader->host->arena, "program(%s)", program)) : "";
    op.program_id = strtoull(program, NULL, 10);
    op.category = text(row, "category");
    op.expression = text(row, "hlo_op_expression");
    op.provenance = text(row, "tf_op_name");
    op.source = strchr(text(row, "source_info"), '<') ? "" : text(row, "source_info");
    op.stack = text(row, "source_stack");
    saved_add_op(&row->reader->device_ops, measured(row, op));
}

static void take_framework_op(const struct row *row, bool on_host)
{
    if (equals(text(row, "host_or_device"), "Host") == on_host)
        saved_add_op(on_host ? &row->reader->host_ops : &row->reader->device_ops,
                     measured(row, saved_framework_op(row->reader, text(row, "operation"), text(row, "type")).op));
}

static void take_device_op(const struct row *row)
{
    take_framework_op(row, false);
}

static void take_host_op(const struct row *row)
{
    take_framework_op(row, true);
}

static void take_top_op(const struct row *row)
{
    saved_add_top_op(row->reader, text(row, "operation"), text(row, "category"), amount(row, "selfTimePercent"));
}

static void take_input_op(const struct row *row)
{
    saved_add_input_op(row->reader, text(row, "opName"), text(row, "category"), count(row, "count"),
                       amount(row, "timeInMs"), amount(row, "selfTimeInMs"));
}

static void take_step(const struct row *row)
{
    static const char *const ids[STEP_PARTS] = {
        "computeTimeMs noninfeedTimeMs tcComputeTimeMs scv0ComputeTimeMs deviceComputeTimeMs",
        "deviceCollectivesTimeMs",
        "tcOutfeedTimeMs outputTimeMs outfeedTimeMs deviceToDeviceTimeMs",
        "inputTimeMs infeedTimeMs tcInfeedTimeMs scv0InfeedTimeMs",
        "compileTimeMs",
        "kernelLaunchTimeMs",
        "hostComputeTimeMs",
        "idleTimeMs tcIdleTimeMs otherTimeMs"};
    int64_t parts_ps[STEP_PARTS] = {0};

    for (size_t i = 0; i < json_array_size(row->columns); i++)
        for (size_t part = 0; part < STEP_PARTS; part++)
            if (is_one_of(column_id(row->columns, i), ids[part]))
                parts_ps[part] = add_capped(parts_ps[part], saved_ps(amount(row, column_id(row->columns, i)), 1e9));

    const char *name = text(row, "stepnum"), *space = strrchr(name, ' ');
    struct step_row *step =
        saved_add_step(row->reader, space ? strtol(space, NULL, 10) : count(row, "stepnum"), UNKNOWN, parts_ps);

    step->partial = !step->parts_ps[STEP_COMPUTE] && !step->parts_ps[STEP_HOST];
}

static void take_kernel(const struct row *row)
{
    vec_push(&row->reader->host->stored.kernels,
             (struct kernel_row){
                 .name = text(row, "kernel_name"),
                 .op_name = text(row, "op_name"),
                 .launch = {text(row, "grid_dim"), text(row, "block_dim"),
                            count(row, "registers_per_thread") ? count(row, "registers_per_thread") : UNKNOWN,
                            round_capped(amount(row, "shmem_bytes")),
                            amount(row, "occupancy_pct") > 0 ? amount(row, "occupancy_pct") / 100 : NAN},
                 .occurrences = MAX(count(row, "occurrences"), 1),
                 .total_ps = saved_ps(amount(row, "total_duration_us"), 1e6),
                 .min_ps = saved_ps(amount(row, "min_duration_us"), 1e6),
                 .max_ps = saved_ps(amount(row, "max_duration_us"), 1e6),
                 .tensor_core = json_is_true(cell(row, "is_kernel_using_tensor_core")) ? ANSWER_YES : ANSWER_NO,
                 .host = row->reader->host});
}

static void take_message(const struct row *row)
{
    bool is_error = strcasecmp(text(row, "severity"), "error") == 0;

    if (strcasecmp(text(row, "severity"), "info") != 0)
        host_diagnose(row->reader->host, is_error ? SEVERITY_ERROR : SEVERITY_WARNING,
                      is_error ? "profiler-error" : "profiler-warning", 1, text(row, "message"));
}

static void take_headlines(struct saved_reader *reader, const json_t *figures)
{
    static const char *const kept[][2] = {
        {"mxu_utilization_percent", "mxu_utilization_percent"},
        {"device_idle_time_percent", "device_idle_time_percent"},
        {"host_idle_time_percent", "host_idle_time_percent"},
        {"flop_rate_utilization_relative_to_roofline", "roofline_utilization_percent"},
        {"device_compute_16bit_percent", "device_compute_16bit_percent"},
        {"device_duty_cycle_percent", "device_duty_cycle_percent"}};
    double flops = json_amount(json_object_get(figures, "peak_flop_rate")),
           bandwidth = json_amount(json_object_get(figures, "peak_hbm_bw"));

    saved_note_device(reader, json_string_value(json_object_get(figures, "hardware_type")), 0);
    saved_note_device(reader, json_string_value(json_object_get(figures, "device_type")),
                      round_capped(json_amount(json_object_get(figures, "device_core_count"))));
    reader->peak_flops = flops > 0 ? flops * 1e9 : reader->peak_flops;
    reader->peak_bandwidth = bandwidth > 0 ? bandwidth * GIB : reader->peak_bandwidth;
    for (size_t i = 0; i < COUNT(kept) && !reader->has_events; i++)
        if (json_amount(json_object_get(figures, kept[i][0])) > 0)
            host_note_fact(
                reader->host, kept[i][1],
                arena_printf(&reader->host->arena, "%.1f", json_amount(json_object_get(figures, kept[i][0]))));
}

static void take_table(struct saved_reader *reader, const json_t *table)
{
    const json_t *columns = json_object_get(table, "cols"), *rows = json_object_get(table, "rows");
    const struct {
        const char *telling_column;
        void (*take)(const struct row *row);
        struct saved_ops *ops; /* that it is offered to; or NULL */
        enum detail detail;
    } kinds[] = {
        {"hlo_op_name", take_hlo_op, &reader->device_ops, DETAIL_TABLE},
        {"roofline_efficiency", take_hlo_op, &reader->device_ops, DETAIL_ROOFLINE},
        {"host_or_device", take_device_op, &reader->device_ops, DETAIL_FRAMEWORK},
        {"host_or_device", take_host_op, &reader->host_ops, DETAIL_FRAMEWORK},
        {"cumulativeTimePercent", take_top_op, &reader->device_ops, DETAIL_OVERVIEW},
        {"selfTimeInMs", take_input_op, &reader->host_ops, DETAIL_INPUT},
        {"stepnum", take_step, NULL, DETAIL_INPUT},
        {"kernel_name", take_kernel, NULL, DETAIL_NONE},
        {"severity", take_message, NULL, DETAIL_NONE},
    };

    take_headlines(reader, json_object_get(table, "p"));
    for (size_t i = 0; json_array_size(rows) && !reader->has_events && i < COUNT(kinds); i++) {
        if (column_with(columns, kinds[i].telling_column) == SIZE_MAX ||
            (kinds[i].ops ? !saved_prefers_ops(kinds[i].ops, kinds[i].detail)
                          : kinds[i].detail && !saved_prefers_steps(reader, kinds[i].detail)))
            continue;
        for (size_t j = 0; j < json_array_size(rows); j++)
            kinds[i].take(&(struct row){reader, columns, json_object_get(json_array_get(rows, j), "c")});
    }
}

bool saved_take_tables(struct saved_reader *reader, const json_t *tables)
{
    bool any = false;

    for (size_t i = 0; i < (json_is_array(tables) ? json_array_size(tables) : 1); i++) {
        const json_t *table = json_is_array(tables) ? json_array_get(tables, i) : tables;

        any |= json_object_get(table, "cols") != NULL;
        take_table(reader, table);
    }
    return any;
}
