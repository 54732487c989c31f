/* Findings on the ops that compute. */
#include "analysis/cost/op_facts.h"
#include "analysis/cost/undonated.h"
#include "analysis/findings/cures.h"
#include "analysis/findings/finder.h"
#include "base/units.h"
#include "model/tiling.h"
#include "names/ops.h"

#define FAR_FROM_ROOF 0.3
#define WITHIN_REACH 0.5
/* Starting and draining a kernel takes a few microseconds, whatever it does. */
#define TINY_OP_PS INT64_C(10000000)

enum waste { WASTE_LAYOUT, WASTE_PADDING, WASTE_COPY_WAIT, WASTE_ROOF, WASTES };

struct wasters {
    const struct op_row *worst;
    double time_ps, worst_ps;
    int64_t count;
    struct savings savings;
};

static bool multiplies_matrices(const struct op *op)
{
    return op->op_class == CLASS_MATMUL || op->op_class == CLASS_CONVOLUTION;
}

/* Each op's self time is shared out once. */
static void waste_of(const struct op_row *row, bool spares_fp32, double wastes_ps[WASTES])
{
    struct tiled_size size = tiled_size(row->op.shape);
    double time_ps = (double)row->self_ps, ideal_ps;
    bool is_fp32 = row->op.cost.basis == COST_COMPUTED && row->op.cost.precision == PRECISION_FP32;

    if (row->op.role == ROLE_LAYOUT) {
        wastes_ps[WASTE_LAYOUT] = undonated_argument(row->host, &row->op) ? 0 : time_ps;
    } else if (row->op.role == ROLE_ASYNC_COPY && row->op.phase == PHASE_DONE) {
        wastes_ps[WASTE_COPY_WAIT] = time_ps;
    } else if (!op_row_encloses_others(row) && row->op.role != ROLE_ASYNC_CALL && row->op.phase != PHASE_START) {
        time_ps -= wastes_ps[WASTE_PADDING] =
            size.padded_bytes > size.bytes ? time_ps * (1 - size.bytes / size.padded_bytes) : 0;
        if (usage_bound(&row->usage, &ideal_ps) && ideal_ps < FAR_FROM_ROOF * time_ps &&
            !(spares_fp32 && is_fp32 && multiplies_matrices(&row->op)))
            wastes_ps[WASTE_ROOF] = time_ps - ideal_ps / WITHIN_REACH;
    }
}

static const char *cure_of_slow_op(const struct finder *in, const struct op_row *row)
{
    if (multiplies_matrices(&row->op))
        return "make its sizes larger, and multiples of 128";

    bool is_one_kernel = row->op.op_class == CLASS_ATTENTION || op_is_custom_call(&row->op);

    /* XLA has fused what it could. */
    if (!is_one_kernel && !*row->op.program)
        return cure_for(CURE_FUSE, in->framework);
    if (row->mean_ps != UNKNOWN && row->mean_ps < TINY_OP_PS)
        return "it is too small to fill the chip, so enlarge the batch";
    return is_one_kernel ? "try other block sizes, or another backend"
                         : "look for strided or scattered access in its shapes and layout";
}

/* The finding's size is that of them all, so their count comes first. */
static const char *describe_slow_ops(const struct finder *in, const struct wasters *ops, const char *name)
{
    struct arena *arena = in->request->arena;
    const struct op_row *worst = ops->worst;
    double ideal_ps;

    usage_bound(&worst->usage, &ideal_ps);
    return arena_printf(arena, "%s%s reaches %s of its %s roof: %s.",
                        ops->count > 1 ? arena_printf(arena, "%s ops stay under 30%% of a roof. Of those, ",
                                                      format_count(ops->count).text)
                                       : "",
                        name, format_share(ratio(ideal_ps, (double)worst->self_ps)).text,
                        ideal_ps == worst->usage.compute_ps ? "compute" : worst->bound_by, cure_of_slow_op(in, worst));
}

static const char *describe(const struct finder *in, enum waste waste, const struct wasters *ops, double time_ps)
{
    struct arena *arena = in->request->arena;
    const struct op_row *worst = ops->worst;
    const char *name = finder_op_name(in, &worst->op), *share = finder_share(in, time_ps);
    const char *all =
        ops->count > 1 ? arena_printf(arena, "%s ops, most of all %s", format_count(ops->count).text, name) : name;
    struct tiled_size size = tiled_size(worst->op.shape);

    switch (waste) {
    case WASTE_LAYOUT:
        return arena_printf(arena, "Rearranging data takes %s, in %s: %s.", share, all,
                            cure_for(CURE_LAYOUT, in->framework));
    case WASTE_PADDING:
        return arena_printf(
            arena, "Tiles pad results, that of %s to %.1f times its size: round the last two sizes up to 8 and 128.",
            name, size.padded_bytes / size.bytes);
    case WASTE_COPY_WAIT:
        return arena_printf(
            arena,
            "Waiting for copies among the device's memories takes %s, in %s: give them more compute to hide behind.",
            share, all);
    default:
        return describe_slow_ops(in, ops, name);
    }
}

void find_wasteful_ops(struct finder *in, bool spares_fp32)
{
    static const char *const kinds[WASTES] = {"layout", "layout", "transfer", "low-utilization"};
    struct wasters wasters[WASTES] = {0};
    double scale = finder_op_scale(in, STEP_COMPUTE);

    for (size_t i = 0; i < in->ops->count; i++) {
        const struct op_row *row = &in->ops->rows[i];
        double wastes_ps[WASTES] = {0};

        if (op_part(&row->op) == STEP_COMPUTE && op_row_passes(in->request, row))
            waste_of(row, spares_fp32, wastes_ps);
        for (struct wasters *ops = wasters; ops < wasters + WASTES; ops++) {
            double waste_ps = wastes_ps[ops - wasters];

            ops->time_ps += waste_ps;
            ops->count += waste_ps > 0;
            if (waste_ps > 0)
                vec_push(&ops->savings.all, (struct saving){op_hash(&row->op), waste_ps / (double)row->self_ps});
            ops->worst = waste_ps > ops->worst_ps ? row : ops->worst;
            ops->worst_ps = fmax(ops->worst_ps, waste_ps);
        }
    }
    for (enum waste waste = 0; waste < WASTES; waste++) {
        const struct wasters *ops = &wasters[waste];
        double time_ps = fmin(scale * ops->time_ps, in->left.parts_ps[STEP_COMPUTE]);
        struct remedy remedy = remedy_in_ops(ops->savings, STEP_COMPUTE, in->request->arena);

        if (!ops->worst || !finder_matters(in, time_ps))
            continue;

        struct finding *finding = finder_add(in, kinds[waste], finder_take(in, STEP_COMPUTE, time_ps), "ops",
                                             describe(in, waste, ops, time_ps));

        finder_point_at(in, finding, ops->worst);
        finding->remedy = remedy;
    }
}
