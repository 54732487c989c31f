#include "analysis/ops/roofline.h"

bool roofline_place(const struct op_row *row, struct roofline_point *point)
{
    const struct usage *usage = &row->usage;
    double traffic = cost_traffic(&usage->cost, MEMORY_HBM);

    if (usage->cost.flops <= 0 || traffic <= 0 || usage->costed_ps <= 0)
        return false;

    double rate = usage->cost.flops / usage->elapsed_ps * 1e12;
    double share = isnan(row->flops_util + row->hbm_util) ? NAN : fmax(row->flops_util, row->hbm_util);

    *point = (struct roofline_point){*row,  usage->cost.flops / traffic,        rate,       rate / share,
                                     share, log10(usage->cost.flops / traffic), log10(rate)};
    return true;
}

struct roofline roofline_compute(struct request *request)
{
    struct op_table ops = op_table_compute(request);
    struct roofline roofline = {arena_new(request->arena, struct roofline_point, ops.count), 0, 0,
                                op_table_note(&ops, request)};

    for (size_t i = 0; i < ops.count; i++) {
        const struct op_row *row = &ops.rows[i];

        if (!op_row_encloses_others(row) && op_row_passes(request, row) &&
            roofline_place(row, &roofline.points[roofline.count])) {
            roofline.count++;
            roofline.plotted_share += row->time_share;
        }
    }
    if (ops.count && !roofline.count)
        roofline.note = "no op in this scope has both FLOPs and memory traffic that are known";
    return roofline;
}
