/* The op tree in the JSON form of XProf's op profile. */
#include "analysis/findings/overview.h"
#include "analysis/ops/op_tree.h"
#include "export/export.h"
#include "model/export_mark.h"
#include "report/write.h"

static void write_amount(FILE *out, const char *key, double amount)
{
    if (isfinite(amount))
        fprintf(out, ",\"%s\":%.17g", key, amount);
}

static void write_text(FILE *out, const char *opening, const char *text)
{
    fputs(opening, out);
    write_json_text(out, text);
}

static void write_metrics(FILE *out, const struct op_node *node)
{
    const struct cost *cost = &node->usage->cost;
    double hbm_bytes = cost_traffic(cost, MEMORY_HBM);

    fprintf(out, ",\"metrics\":{\"rawTime\":%.17g", (double)node->time_ps);
    write_amount(out, "occurrences", node->occurrences > 0 ? (double)MIN(node->occurrences, UINT32_MAX) : NAN);
    write_amount(out, "avgTimePs", ratio((double)node->time_ps, (double)node->occurrences));
    write_amount(out, "flops", isnan(node->flops_util) ? NAN : fmin(node->flops_util, 1) * node->time_share);
    write_amount(out, "uncappedFlops", node->flops_util * node->time_share);
    if (cost->basis != COST_UNKNOWN && isfinite(cost->flops + cost->scaled_flops + cost->bytes + hbm_bytes))
        fprintf(out, ",\"rawFlops\":%.17g,\"bf16Flops\":%.17g,\"rawBytesAccessedArray\":[%.17g,%.17g,0]", cost->flops,
                cost->scaled_flops, hbm_bytes, fmax(cost->bytes - hbm_bytes, 0));
    if (isfinite(node->hbm_util))
        fprintf(out, ",\"bandwidthUtils\":[%.17g,0,0]", fmin(node->hbm_util, 1));
    fputs("}", out);
}

static void open_node(FILE *out, const struct op_node *node)
{
    write_text(out, "{\"name\":", node->name);
    if (node->time_ps != UNKNOWN)
        write_metrics(out, node);
    if (node->kind >= NODE_OP) {
        write_text(out, ",\"xla\":{\"expression\":", node->op->expression);
        write_text(out, ",\"provenance\":", node->op->provenance);
        write_text(out, ",\"category\":", node->op->category);
        fputs("}", out);
    }
    fputs(",\"children\":[", out);
}

bool export_op_profile(struct request *request, const struct host *host, FILE *out, struct error *err)
{
    enum grouping grouping = request->query.grouping;
    struct op_tree tree = op_tree_compute(request);

    if (!tree.count || tree.totals.has_only_shares)
        return error_set(err, ERROR_IO, "no op with a time is in this scope");
    write_text(out, OP_PROFILE_EXPORT_START,
               strstr(run_hardware(request->run, request->arena), "TPU") ? "TPU"
               : tree.totals.on_host                                     ? "CPU_ONLY"
                                                                         : "GPU");
    /* With no programs, the first level is the categories. */
    fprintf(out, ",\"%s%s\":",
            grouping == GROUP_BY_PROGRAM && tree.nodes[1].kind == NODE_PROGRAM ? "byProgram"
            : grouping <= GROUP_BY_CATEGORY                                    ? "byCategory"
                                                                               : "byProvenance",
            request->query.with_idle ? "" : "ExcludeIdle");
    for (size_t i = 0; i < tree.count; i++) {
        int64_t next = i + 1 < tree.count ? tree.nodes[i + 1].tree.depth : 0;

        open_node(out, &tree.nodes[i]);
        for (int64_t depth = tree.nodes[i].tree.depth; depth >= next; depth--)
            fputs(depth == next && next ? "]},\n" : "]}", out);
    }
    fputs("}\n", out);
    return true;
}
