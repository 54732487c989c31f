/* The tables about ops. */
#include "analysis/ops/op_tree.h"
#include "analysis/ops/roofline.h"
#include "analysis/path/path_ops.h"
#include "names/calls.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct op_row, member)
static const struct column op_columns[] = {
    {"program",     "Program",    UNIT_TEXT,    AT(op.program),    SHOW_IF_WIDE, "name(id)"},
    {"program_id",  "Program id", UNIT_TEXT,    AT(program_id),    SHOW_NEVER,   "The id, as a string"},
    {"name",        "Op",         UNIT_TEXT,    AT(op.name),       SHOW_NAME,    "Instruction, framework op or kernel"},
    {"class",       "Class",      UNIT_TEXT,    AT(class_name),    SHOW_USUALLY, "What it does, such as matmul or attention"},
    {"category",    "Category",   UNIT_TEXT,    AT(op.category),   SHOW_USUALLY, "Such as loop fusion"},
    {"occurrences", "Runs",       UNIT_COUNT,   AT(occurrences),   SHOW_USUALLY, "Runs on all devices, not kernels"},
    {"total_ps",    "Total",      UNIT_PS,      AT(total_ps),      SHOW_IF_WIDE, "Device time, summed over devices"},
    {"self_ps",     "Self",       UNIT_PS,      AT(self_ps),       SHOW_ALWAYS,  "The same, less the ops inside it"},
    {"time_share",  "Share",      UNIT_SHARE,   AT(time_share),    SHOW_ALWAYS,  "Self time over all op time"},
    {"path_share",  "On path",    UNIT_SHARE,   AT(path_share),    SHOW_USUALLY, "With --with-path: how much of its time is on the critical path"},
    {"mean_ps",     "Mean",       UNIT_PS,      AT(mean_ps),       SHOW_IF_WIDE, "Total time a run"},
    {"flops",       "FLOPs",      UNIT_FLOPS,   AT(flops),         SHOW_IF_WIDE, "Model FLOPs of all runs"},
    {"bytes",       "Bytes",      UNIT_TRAFFIC, AT(bytes),         SHOW_IF_WIDE, "Memory traffic of all runs"},
    {"flops_util",  "FLOPS",      UNIT_SHARE,   AT(flops_util),    SHOW_ALWAYS,  "Share of the peak compute rate"},
    {"hbm_util",    "HBM",        UNIT_SHARE,   AT(hbm_util),      SHOW_ALWAYS,  "Share of the peak memory bandwidth"},
    {"bound_by",    "Bound by",   UNIT_TEXT,    AT(bound_by),      SHOW_IF_WIDE, "The resource nearest its peak"},
    {"cost_basis",  "Cost from",  UNIT_TEXT,    AT(cost_basis),    SHOW_IF_WIDE, "profile, computed or estimate"},
    {"peak_flops",  "Peak",       UNIT_REAL,    AT(peaks.flops),   SHOW_NEVER,   "FLOPs a second that flops_util is a share of"},
    {"peak_precision", "Peak for", UNIT_TEXT,   AT(peaks.precision), SHOW_IF_WIDE, "The precision that this peak is quoted for"},
    {"peak_origin", "Peak from",  UNIT_TEXT,    AT(peaks.flops_origin), SHOW_NEVER, "Where it came from"},
    {"peak_bandwidth", "Bandwidth", UNIT_REAL,  AT(peaks.hbm),     SHOW_NEVER,   "Bytes a second that hbm_util is a share of"},
    {"m",           "M",          UNIT_COUNT,   AT(m),             SHOW_IF_WIDE, "Rows of a matmul's result"},
    {"n",           "N",          UNIT_COUNT,   AT(n),             SHOW_IF_WIDE, "Its columns"},
    {"k",           "K",          UNIT_COUNT,   AT(k),             SHOW_IF_WIDE, "The size that it sums over"},
    {"batch",       "Batch",      UNIT_COUNT,   AT(batch),         SHOW_NEVER,   "How many such matmuls a run does"},
    {"shape",       "Shape",      UNIT_TEXT,    AT(op.shape),      SHOW_NEVER,   "Of its result"},
    {"provenance",  "From",       UNIT_TEXT,    AT(op.provenance), SHOW_IF_WIDE, "The framework op that it came from"},
    {"source",      "Source",     UNIT_TEXT,    AT(op.source),     SHOW_IF_WIDE, "file:line"},
};
#undef AT

#define AT(member) offsetof(struct op_node, member)
static const struct column node_columns[] = {
    {"depth",        "Depth",  UNIT_INDEX,   AT(tree.depth),   SHOW_NEVER,   "0 for the root"},
    {"name",         "Name",   UNIT_TEXT,    AT(name),         SHOW_NAME,    "Group or op"},
    {"kind",         "Kind",   UNIT_TEXT,    AT(kind_name),    SHOW_NEVER,   "group, program, idle, duplicates, op or fused"},
    {"time_ps",      "Time",   UNIT_PS,      AT(time_ps),      SHOW_USUALLY, "Self time of its ops, summed over devices"},
    {"time_share",   "Share",  UNIT_SHARE,   AT(time_share),   SHOW_ALWAYS,  "Of all the time in scope"},
    {"path_share",   "On path", UNIT_SHARE,  AT(path_share),   SHOW_IF_KNOWN, "After P, or with --with-path: how much of its time is on the critical path"},
    {"flops_util",   "FLOPS",  UNIT_SHARE,   AT(flops_util),   SHOW_ALWAYS,  "Share of the peak compute rate"},
    {"hbm_util",     "HBM",    UNIT_SHARE,   AT(hbm_util),     SHOW_ALWAYS,  "Share of the peak memory bandwidth"},
    {"wasted_share", "Wasted", UNIT_SHARE,   AT(wasted_share), SHOW_USUALLY, "Share of all time that running at the nearer peak would save"},
    {"costed_share", "Costed", UNIT_SHARE,   AT(costed_share), SHOW_IF_WIDE, "Share of its time that has a known cost"},
    {"occurrences",  "Runs",   UNIT_COUNT,   AT(occurrences),  SHOW_IF_WIDE, "Runs of an op on all devices"},
    {"flops",        "FLOPs",  UNIT_FLOPS,   AT(flops),        SHOW_IF_WIDE, "Model FLOPs, where known"},
    {"bytes",        "Bytes",  UNIT_TRAFFIC, AT(bytes),        SHOW_IF_WIDE, "Memory traffic, where known"},
    {"provenance",   "From",       UNIT_TEXT, AT(provenance),  SHOW_IF_WIDE, "The framework op that an op came from"},
    {"source",       "Source", UNIT_TEXT,    AT(source),       SHOW_IF_WIDE, "file:line of an op"},
};
#undef AT

#define AT(member) offsetof(struct roofline_point, member)
static const struct column point_columns[] = {
    {"program",        "Program",    UNIT_TEXT,  AT(row.op.program),      SHOW_IF_WIDE, "name(id)"},
    {"name",           "Op",         UNIT_TEXT,  AT(row.op.name),         SHOW_NAME,    "Instruction or kernel"},
    {"self_ps",        "Time",       UNIT_PS,    AT(row.self_ps),         SHOW_IF_WIDE, "Self time, summed over devices"},
    {"time_share",     "Share",      UNIT_SHARE, AT(row.time_share),      SHOW_ALWAYS,  "Of all op time"},
    {"intensity",      "FLOP/B",     UNIT_REAL,  AT(intensity),           SHOW_ALWAYS,  "FLOPs for each byte of HBM traffic"},
    {"flop_rate",      "FLOP/s",     UNIT_REAL,  AT(flop_rate),           SHOW_ALWAYS,  "The rate that it reached"},
    {"roof_rate",      "Roof",       UNIT_REAL,  AT(roof_rate),           SHOW_IF_WIDE, "The rate that the peaks allow it"},
    {"roof_share",     "Of roof",    UNIT_SHARE, AT(roof_share),          SHOW_ALWAYS,  "The first over the second"},
    {"bound_by",       "Bound",      UNIT_TEXT,  AT(row.bound_by),        SHOW_USUALLY, "The resource nearest its peak"},
    {"peak_precision", "Peak for",   UNIT_TEXT,  AT(row.peaks.precision), SHOW_IF_WIDE, "The precision of its compute roof"},
    {"category",       "Category",   UNIT_TEXT,  AT(row.op.category),     SHOW_IF_WIDE, "Such as loop fusion"},
    {"provenance",     "From",       UNIT_TEXT,  AT(row.op.provenance),   SHOW_IF_WIDE, "The framework op that it came from"},
};
#undef AT
/* clang-format on */

static struct evidence op_evidence(const struct table *table, size_t index)
{
    const struct op_row *row = (const struct op_row *)table->rows + index;

    return (struct evidence){.host = row->host, .op = &row->op};
}

static void build_ops(struct request *request, struct table *table)
{
    struct op_table ops = op_table_compute(request);
    size_t kept = 0;

    op_table_add_path(request, &ops);
    table->note = op_table_note(&ops, request);
    for (size_t i = 0; i < ops.count; i++)
        if (op_row_passes(request, &ops.rows[i]))
            ops.rows[kept++] = ops.rows[i];
    for (size_t i = 0; ops.has_only_shares && i < kept; i++)
        ops.rows[i].total_ps = ops.rows[i].self_ps = ops.rows[i].mean_ps = UNKNOWN;
    table_set_rows(table, ops.rows, kept);
    table->evidence = op_evidence;
}

static struct evidence node_evidence(const struct table *table, size_t index)
{
    const struct op_node *node = (const struct op_node *)table->rows + index;

    return (struct evidence){
        .host = node->total ? node->total->host : NULL, .op = node->op, .stands_for_many = node->kind < NODE_OP};
}

static bool is_of_pytorch(const struct op_tree *tree)
{
    const struct host *host = tree->count && tree->nodes->total ? tree->nodes->total->host : NULL;

    return host && ops_caller(host->ops.items, host->ops.count) == CALLER_PYTORCH;
}

static void build_op_tree(struct request *request, struct table *table)
{
    struct op_tree *tree = arena_new(request->arena, struct op_tree, 1);

    *tree = op_tree_compute(request);
    op_tree_add_path(request, tree);
    table_set_rows(table, tree->nodes, tree->count);
    table->result = tree;
    table->is_tree = true;
    /* Its own name, such as by_program, is XProf's. */
    table->root_title = is_of_pytorch(tree) ? "All operators" : "All ops";
    table->size_key = tree->totals.has_only_shares ? "time_share" : "time_ps";
    table->note = op_totals_note(&tree->totals, request);
    table->evidence = node_evidence;
}

static struct evidence point_evidence(const struct table *table, size_t index)
{
    const struct op_row *row = &((const struct roofline_point *)table->rows)[index].row;

    return (struct evidence){.host = row->host, .op = &row->op};
}

static void build_roofline(struct request *request, struct table *table)
{
    struct roofline *roofline = arena_new(request->arena, struct roofline, 1);

    *roofline = roofline_compute(request);
    table_set_rows(table, roofline->points, roofline->count);
    table->result = roofline;
    table->note = roofline->note;
    table->evidence = point_evidence;
}

const struct report roofline_report =
    REPORT("roofline", "Each op's rate against its roof", point_columns, build_roofline, .obeys = OP_SCOPE | WITH_PEAKS,
           .summaries = SERVE_UNCUT, .needs = NEEDS_OPS);
const struct report ops_report =
    REPORT("ops", "Time, cost and utilization of each op", op_columns, build_ops,
           .obeys = OP_SCOPE | WITH_PATH | WITH_PEAKS, .summaries = SERVE_UNCUT, .needs = NEEDS_OPS);
const struct report op_tree_report =
    REPORT("op-tree", "The ops, grouped (--group-by, --with-idle)", node_columns, build_op_tree,
           .obeys = OP_SCOPE | WITH_PATH | WITH_PEAKS | WITH_GROUPING | WITH_IDLE, .summaries = SERVE_UNCUT,
           .needs = NEEDS_OPS);
