/* Findings on data that moves: to and from the host, and into a buffer that need not exist. */
#include "analysis/cost/op_facts.h"
#include "analysis/cost/undonated.h"
#include "analysis/findings/cures.h"
#include "analysis/findings/finder.h"
#include "base/units.h"
#include "model/tiling.h"
#include "names/kernels.h"
#include "names/ops.h"

/* Saved steps of a TPU count all that its core does as compute. */
static bool ops_are_unsplit(const struct finder *in)
{
    return in->steps->row_count && !in->steps->rows->process;
}

void find_offload(struct finder *in)
{
    enum step_part part = ops_are_unsplit(in) ? STEP_COMPUTE : STEP_TRANSFER;
    double scale =
               ops_are_unsplit(in) ? ratio(in->mean.parts_ps[part], (double)in->ops->op_ps) : finder_op_scale(in, part),
           time_ps = 0;
    const struct op_row *worst = NULL;
    struct savings savings = {0};

    for (size_t i = 0; i < in->ops->count; i++) {
        const struct op_row *row = &in->ops->rows[i];

        if (row->op.is_offload && op_row_passes(in->request, row)) {
            worst = worst ? worst : row;
            time_ps += scale * (double)row->self_ps;
            vec_push(&savings.all, (struct saving){op_hash(&row->op), 1});
        }
    }

    struct remedy remedy = remedy_in_ops(savings, part, in->request->arena);

    if (!worst || !finder_matters(in, fmin(time_ps, in->left.parts_ps[part])))
        return;

    double bytes = worst->op.phase == PHASE_DONE ? tiled_size(worst->op.shape).bytes : 0;

    time_ps = finder_take(in, part, time_ps);
    finder_point_at(in,
                    finder_add(in, "offload", time_ps, "ops",
                               arena_printf(in->request->arena,
                                            "Waiting for buffers offloaded to the host takes %s, longest in %s%s: "
                                            "offload less, or start the copies a layer sooner.",
                                            finder_share(in, time_ps), finder_op_name(in, &worst->op),
                                            bytes > 0 ? arena_printf(in->request->arena, " for %s",
                                                                     format_bytes(round_capped(bytes)).text)
                                                      : "")),
                    worst);
    vec_last(&in->found)->remedy = remedy;
}

static bool runs_on_gpu(const struct op_row *row)
{
    return row->host->processes.count && row->host->processes.items->kind == PROCESS_GPU;
}

/* On a GPU the driver makes such a copy, so it is among the step's transfers. */
void find_donation(struct finder *in)
{
    double scale = finder_op_scale(in, STEP_COMPUTE), time_ps = 0;
    const struct op_row *worst = NULL;
    struct savings savings = {0};
    const char *argument = NULL;

    for (size_t i = 0; i < in->ops->count; i++) {
        const struct op_row *row = &in->ops->rows[i];
        const char *copied = op_row_passes(in->request, row) ? undonated_argument(row->host, &row->op) : NULL;

        if (copied) {
            argument = worst ? argument : copied;
            worst = worst ? worst : row;
            time_ps += scale * (double)row->self_ps;
            vec_push(&savings.all, (struct saving){op_hash(&row->op), 1});
        }
    }

    enum step_part part = worst && runs_on_gpu(worst) ? STEP_TRANSFER : STEP_COMPUTE;
    struct remedy remedy = remedy_in_ops(savings, part, in->request->arena);

    if (!worst || !finder_matters(in, fmin(time_ps, in->left.parts_ps[part])))
        return;
    time_ps = finder_take(in, part, time_ps);
    finder_point_at(
        in,
        finder_add(in, "donation", time_ps, "ops",
                   arena_printf(in->request->arena,
                                "%s copies the argument %s only to update and return it, and such copies take %s: %s.",
                                finder_op_name(in, &worst->op),
                                name_in_sentence(slice_of(argument), in->request->arena), finder_share(in, time_ps),
                                cure_for(CURE_DONATE, in->framework))),
        worst);
    vec_last(&in->found)->remedy = remedy;
}

bool copies_are_pageable(const struct finder *in)
{
    double all_ps = 0, pageable_ps = 0;

    for (size_t i = 0; i < in->ops->count; i++) {
        const struct op_row *row = &in->ops->rows[i];

        if (op_copy_direction(&row->op) == DIRECTION_TO_DEVICE) {
            all_ps += (double)row->self_ps;
            pageable_ps += op_copies_pageable(&row->op) ? (double)row->self_ps : 0;
        }
    }
    return pageable_ps > all_ps / 2;
}

static const char *cure_of_copy(const struct finder *in, const struct op *op)
{
    switch (op ? op_copy_direction(op) : DIRECTION_NONE) {
    case DIRECTION_TO_DEVICE:
        return op_copies_pageable(op) ? cure_for(CURE_PIN, in->framework)
                                      : "keep the data on the device, or copy it during other work";
    case DIRECTION_TO_HOST:
        return op_copies_pageable(op) ? "read less back, or into pinned memory during other work"
                                      : "read less back, or do it during other work";
    case DIRECTION_AMONG_DEVICES:
        return "write the data where it is needed in the first place";
    default:
        return "move less, or do it during other work";
    }
}

/* Of the directions, only the exposed time to the device is known. */
static bool may_be_exposed(const struct finder *in, const struct op *op)
{
    bool is_mostly_to_device = in->left.to_device_ps > in->left.parts_ps[STEP_TRANSFER] / 2;

    return op_part(op) == STEP_TRANSFER && !op->is_offload &&
           (op_copy_direction(op) == DIRECTION_TO_DEVICE) == is_mostly_to_device;
}

/* An op's time includes what compute hides, so the one that is named is the longest, not the most exposed. */
void find_copies(struct finder *in)
{
    struct arena *arena = in->request->arena;
    double time_ps = in->left.parts_ps[STEP_TRANSFER];
    const struct op_row *worst = NULL;

    if (!finder_matters(in, time_ps))
        return;
    for (size_t i = 0; i < in->ops->count && !worst; i++)
        if (may_be_exposed(in, &in->ops->rows[i].op))
            worst = &in->ops->rows[i];

    struct finding *finding =
        finder_add(in, "transfer", finder_take(in, STEP_TRANSFER, time_ps), "steps",
                   arena_printf(arena, "Copies that no compute hides take %s%s%s: %s.", finder_share(in, time_ps),
                                worst ? arena_printf(arena, "; the longest is %s", finder_op_name(in, &worst->op)) : "",
                                worst && op_copies_pageable(&worst->op) ? ", with pageable memory" : "",
                                cure_of_copy(in, worst ? &worst->op : NULL)));

    if (worst)
        finder_point_at(in, finding, worst);
}
