/* Findings on the ops that compute. */
#include "analysis/findings/finder.h"
#include "base/builder.h"
#include "base/units.h"
#include "model/tiling.h"
#include "names/kernels.h"
#include "names/ops.h"
#include "names/short_names.h"

#define FAR_FROM_ROOF 0.3
#define WITHIN_REACH 0.5

enum waste { WASTE_LAYOUT, WASTE_PADDING, WASTE_COPY_WAIT, WASTE_ROOF, WASTES };

/* Each op's self time is shared out once. */
static void waste_of(const struct op_row *row, double wastes_ps[WASTES])
{
    struct tiled_size size = tiled_size(row->op.shape);
    double time_ps = (double)row->self_ps, ideal_ps;

    if (row->op.role == ROLE_LAYOUT) {
        wastes_ps[WASTE_LAYOUT] = time_ps;
    } else if (row->op.role == ROLE_ASYNC_COPY && row->op.phase == PHASE_DONE) {
        wastes_ps[WASTE_COPY_WAIT] = time_ps;
    } else if (!op_row_encloses_others(row) && row->op.role != ROLE_ASYNC_CALL && row->op.phase != PHASE_START) {
        time_ps -= wastes_ps[WASTE_PADDING] =
            size.padded_bytes > size.bytes ? time_ps * (1 - size.bytes / size.padded_bytes) : 0;
        if (usage_bound(&row->usage, &ideal_ps) && ideal_ps < FAR_FROM_ROOF * time_ps)
            wastes_ps[WASTE_ROOF] = time_ps - ideal_ps / WITHIN_REACH;
    }
}

void find_wasteful_ops(struct finder *in, const struct op_table *table)
{
    static const struct {
        const char *kind, *opening, *advice;
    } rules[WASTES] = {
        {"layout", "Ops only rearrange data", "try another layout"},
        {"layout", "Tiles pad the ops' results", "round sizes up to 8 and 128"},
        {"transfer", "Ops wait for asynchronous copies", "start them sooner"},
        {"low-utilization", "Ops run far below their roofs", "enlarge or fuse them"},
    };
    double sums_ps[WASTES] = {0}, most_ps[WASTES] = {0}, compute_ps = 0, budget_ps = in->left.parts_ps[STEP_COMPUTE];
    const struct op_row *worst[WASTES] = {0};
    bool has_torch_copies = false;

    for (const struct op_row *row = table->rows; row && row < table->rows + table->count; row++) {
        double wastes_ps[WASTES] = {0};

        if (op_part(&row->op) != STEP_COMPUTE)
            continue;
        compute_ps += (double)row->self_ps;
        has_torch_copies |= row->op.may_transfer;
        waste_of(row, wastes_ps);
        for (size_t i = 0; i < WASTES && op_row_passes(in->request, row); i++) {
            sums_ps[i] += wastes_ps[i];
            worst[i] = wastes_ps[i] > most_ps[i] ? row : worst[i];
            most_ps[i] = fmax(most_ps[i], wastes_ps[i]);
        }
    }
    for (size_t i = 0; i < WASTES; i++) {
        /* PyTorch's copy_ also holds the transfers, which are not compute. */
        double time_ps = budget_ps * ratio(sums_ps[i], compute_ps) -
                         (i == WASTE_LAYOUT && has_torch_copies ? in->left.copies_ps : 0);
        struct builder options = {0};

        if (!worst[i] || !finder_matters(in, time_ps))
            continue;

        struct finding *finding =
            finder_add(in, rules[i].kind, finder_take(in, STEP_COMPUTE, time_ps), "ops",
                       arena_printf(in->request->arena, "%s, most of all %.*s: %s.", rules[i].opening, LONGEST_NAME,
                                    op_short_name(worst[i]->op.name, in->request->arena), rules[i].advice));

        builder_add(&options, "--pane ops --select");
        builder_add_word(&options, worst[i]->op.name);
        finding->evidence = builder_finish(&options, in->request->arena);
        finding->host = worst[i]->host;
        finding->op = &worst[i]->op;
    }
}
