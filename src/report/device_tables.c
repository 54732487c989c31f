/* The tables about what the devices run, other than the op table's own. */
#include "analysis/comms/collectives.h"
#include "analysis/ops/framework_ops.h"
#include "analysis/ops/kernels.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct kernel_row, member)
static const struct column kernel_columns[] = {
    {"name",            "Kernel",    UNIT_TEXT,  AT(name),                   SHOW_NAME,    "A row for each shape of launch"},
    {"short_name",      "Short name", UNIT_TEXT, AT(short_name),             SHOW_NEVER,   "What panes and text show in place of the name"},
    {"class",           "Class",     UNIT_TEXT,  AT(class_name),             SHOW_USUALLY, "What it does, such as matmul or attention"},
    {"occurrences",     "Runs",      UNIT_COUNT, AT(occurrences),            SHOW_ALWAYS,  "On all devices"},
    {"total_ps",        "Total",     UNIT_PS,    AT(total_ps),               SHOW_ALWAYS,  "Summed over devices"},
    {"time_share",      "Share",     UNIT_SHARE, AT(time_share),             SHOW_ALWAYS,  "Of all kernels' time"},
    {"mean_ps",         "Mean",      UNIT_PS,    AT(mean_ps),                SHOW_IF_WIDE, "Of a run"},
    {"min_ps",          "Min",       UNIT_PS,    AT(min_ps),                 SHOW_IF_WIDE, "Shortest run"},
    {"max_ps",          "Max",       UNIT_PS,    AT(max_ps),                 SHOW_IF_WIDE, "Longest run"},
    {"tensor_core",     "Tensor",    UNIT_BOOL,  AT(tensor_core),            SHOW_USUALLY, "Whether it uses tensor or matrix cores, if its name says"},
    {"occupancy_share", "Occupancy", UNIT_SHARE, AT(launch.occupancy_share), SHOW_USUALLY, "Warps that can be resident, over the most"},
    {"grid",            "Grid",      UNIT_TEXT,  AT(launch.grid),            SHOW_USUALLY, "Blocks in x, y and z"},
    {"block",           "Block",     UNIT_TEXT,  AT(launch.block),           SHOW_IF_WIDE, "Threads in x, y and z"},
    {"registers",       "Regs",      UNIT_COUNT, AT(launch.registers),       SHOW_IF_WIDE, "For each thread"},
    {"shared_bytes",    "Shared",    UNIT_BYTES, AT(launch.shared_bytes),    SHOW_IF_WIDE, "Static and dynamic, for each block"},
    {"op",              "Op",        UNIT_TEXT,  AT(op_name),                SHOW_IF_WIDE, "That ran it longest"},
};
#undef AT

#define AT(member) offsetof(struct framework_row, member)
static const struct column framework_columns[] = {
    {"side",             "Side",       UNIT_TEXT,    AT(side),             SHOW_ALWAYS,  "host or device"},
    {"type",             "Type",       UNIT_TEXT,    AT(type),             SHOW_USUALLY, "Such as MatMul"},
    {"name",             "Op",         UNIT_TEXT,    AT(name),             SHOW_NAME,    "The framework's name for it; with --by-type, its type"},
    {"occurrences",      "Runs",       UNIT_COUNT,   AT(occurrences),      SHOW_USUALLY, "Of the instruction of it that ran most"},
    {"total_ps",         "Total",      UNIT_PS,      AT(total_ps),         SHOW_IF_WIDE, "Summed over devices or threads"},
    {"self_ps",          "Self",       UNIT_PS,      AT(self_ps),          SHOW_ALWAYS,  "The same, less the ops inside it"},
    {"time_share",       "Share",      UNIT_SHARE,   AT(time_share),       SHOW_ALWAYS,  "Of its side's time"},
    {"cumulative_share", "So far",     UNIT_SHARE,   AT(cumulative_share), SHOW_IF_WIDE, "The same, with the longer ones"},
    {"mean_ps",          "Mean",       UNIT_PS,      AT(mean_ps),          SHOW_IF_WIDE, "Total time a run"},
    {"flops",            "FLOPs",      UNIT_FLOPS,   AT(flops),            SHOW_IF_WIDE, "Of all runs, where known"},
    {"bytes",            "Bytes",      UNIT_TRAFFIC, AT(bytes),            SHOW_IF_WIDE, "Of all runs, where known"},
    {"eager_share",      "Eager",      UNIT_SHARE,   AT(eager_share),      SHOW_IF_WIDE, "Of its time, outside any graph"},
};
#undef AT

#define AT(member) offsetof(struct collective_row, member)
static const struct column collective_columns[] = {
    {"program",       "Program",   UNIT_TEXT,  AT(program),       SHOW_NEVER,   "name(id)"},
    {"name",          "Op",        UNIT_TEXT,  AT(name),          SHOW_NAME,    "Sends and receives go by their channel"},
    {"kind",          "Kind",      UNIT_TEXT,  AT(kind),          SHOW_IF_WIDE, "Such as all-reduce"},
    {"bytes",         "Size",      UNIT_BYTES, AT(bytes),         SHOW_ALWAYS,  "The larger of input and output, of one run"},
    {"group_size",    "Ranks",     UNIT_COUNT, AT(group_size),    SHOW_USUALLY, "Devices in a group"},
    {"occurrences",   "Runs",      UNIT_COUNT, AT(occurrences),   SHOW_IF_WIDE, "On all devices"},
    {"total_ps",      "Total",     UNIT_PS,    AT(total_ps),      SHOW_ALWAYS,  "From start to done, summed over devices"},
    {"exposed_ps",    "Exposed",   UNIT_PS,    AT(exposed_ps),    SHOW_ALWAYS,  "Of that, what no compute hides"},
    {"wait_ps",       "Wait",      UNIT_PS,    AT(wait_ps),       SHOW_USUALLY, "For the last device of the group to arrive"},
    {"transfer_ps",   "Transfer",  UNIT_PS,    AT(transfer_ps),   SHOW_IF_WIDE, "The rest"},
    {"bus_bandwidth", "Bus B/s",   UNIT_REAL,  AT(bandwidth),     SHOW_ALWAYS,  "Bytes a second on each link, while it transfers"},
    {"mean_ps",       "Mean",      UNIT_PS,    AT(mean_ps),       SHOW_IF_WIDE, "Of a run"},
    {"exposed_share", "Exposed share", UNIT_SHARE, AT(exposed_share), SHOW_NEVER, "Exposed over total"},
    {"channel",       "Channel",   UNIT_INDEX, AT(channel),       SHOW_IF_WIDE, "Its id"},
    {"groups",        "Groups",    UNIT_TEXT,  AT(groups),        SHOW_IF_WIDE, "As the HLO gives them"},
    {"mesh_axes",     "Axes",      UNIT_TEXT,  AT(axes),          SHOW_IF_WIDE, "Of the mesh, along which a group lies"},
    {"provenance",    "From",       UNIT_TEXT, AT(provenance),    SHOW_IF_WIDE, "The framework op that it comes from"},
    {"source",        "Source",    UNIT_TEXT,  AT(source),        SHOW_IF_WIDE, "file:line"},
};
#undef AT
/* clang-format on */

static struct evidence kernel_evidence(const struct table *table, size_t index)
{
    const struct kernel_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .op = row->op, .event_name = row->name, .events_first = true};
}

static void build_kernels(struct request *request, struct table *table)
{
    struct kernel_table kernels = kernels_compute(request);

    table_set_rows(table, kernels.rows, kernels.count);
    table->note = kernels.note;
    table->names_kernels = true;
    table->evidence = kernel_evidence;
}

static struct evidence framework_evidence(const struct table *table, size_t index)
{
    const struct framework_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .op = row->op, .stands_for_many = true, .events_first = true};
}

static void build_framework_ops(struct request *request, struct table *table)
{
    struct framework_table ops = framework_ops_compute(request);

    table_set_rows(table, ops.rows, ops.count);
    table->note = ops.note;
    table->evidence = framework_evidence;
}

static struct evidence collective_evidence(const struct table *table, size_t index)
{
    const struct collective_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .op = row->op, .events_first = true};
}

static void build_collectives(struct request *request, struct table *table)
{
    struct collective_table collectives = collectives_compute(request);

    table_set_rows(table, collectives.rows, collectives.count);
    table->note = collectives.note;
    table->evidence = collective_evidence;
}

const struct report kernels_report = REPORT("kernels", "GPU kernels, with their launch and occupancy", kernel_columns,
                                            build_kernels, .obeys = OP_SCOPE, .summaries = SERVE_UNCUT);
const struct report framework_ops_report =
    REPORT("framework-ops", "The framework's ops, on host and device (--by-type, --with-idle)", framework_columns,
           build_framework_ops, .obeys = OP_SCOPE | WITH_IDLE | WITH_TYPES, .summaries = SERVE_UNCUT);
const struct report collectives_report =
    REPORT("collectives", "Size, wait, bandwidth and exposed time of collectives", collective_columns,
           build_collectives, .obeys = OP_SCOPE, .summaries = SERVE_ALWAYS);
