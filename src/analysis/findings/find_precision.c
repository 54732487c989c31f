/* Matmuls and convolutions in fp32 that leave a chip's tensor cores idle. Their kernels' names tell, with no shapes. */
#include "analysis/findings/cures.h"
#include "analysis/findings/finder.h"
#include "analysis/ops/kernels.h"
#include "names/kernels.h"
#include "names/short_names.h"

/* The least that tensor cores gain over fp32 on any chip that has them. */
#define LEAST_SPEEDUP 2.0

/* Spares most profiles a pass over their kernels. */
static bool may_have_plain_kernels(const struct host *host)
{
    for (size_t i = 0; i < host->labels.count; i++)
        if (host->labels.items[i].launch && is_plain_fp32_matmul(host->labels.items[i].name))
            return true;
    return host->stored.kernels.count > 0;
}

bool find_precision(struct finder *in)
{
    const struct host *host = in->ops->count && !in->ops->on_host ? in->ops->rows->host : NULL;

    if (!host || !may_have_plain_kernels(host))
        return false;

    struct kernel_table kernels = kernels_compute(in->request);
    const struct kernel_row *worst = NULL;
    double scale = finder_op_scale(in, STEP_COMPUTE), plain_ps = 0;
    int generation = 0;

    for (size_t i = 0; i < kernels.count; i++) {
        if (is_plain_fp32_matmul(kernels.rows[i].name)) {
            worst = worst ? worst : &kernels.rows[i];
            plain_ps += scale * (double)kernels.rows[i].total_ps;
            generation = MAX(generation, kernel_generation(kernels.rows[i].name));
        }
    }

    /* Of a chip that we do not know, the kernels' names may tell that it has tensor cores. */
    const struct chip *chip = host->processes.count ? host->processes.items->model : NULL;
    bool has_rates = chip && chip->teraflops[PRECISION_FP32] > 0 && chip->teraflops[PRECISION_HALF] > 0;
    bool has_tf32 = has_rates ? chip->teraflops[PRECISION_TF32] > 0 : generation >= 8;
    double speedup = has_rates ? chip->teraflops[PRECISION_HALF] / chip->teraflops[PRECISION_FP32] : LEAST_SPEEDUP;
    double time_ps = plain_ps * (1 - 1 / speedup);

    if (!worst || !(has_rates || generation) || !finder_matters(in, fmin(time_ps, in->left.parts_ps[STEP_COMPUTE])))
        return false;
    finder_add(in, "precision", finder_take(in, STEP_COMPUTE, time_ps), "kernels",
               arena_printf(in->request->arena, "For %s, fp32 kernels such as %s leave the tensor cores idle: %s.",
                            finder_share(in, plain_ps), kernel_short_name(worst->name, in->request->arena),
                            cure_for(has_tf32 ? CURE_TF32 : CURE_FP16, in->framework)));

    struct savings savings = {0};

    for (size_t i = 0; i < kernels.count; i++)
        if (is_plain_fp32_matmul(kernels.rows[i].name))
            vec_push(&savings.all, (struct saving){hash_text(kernels.rows[i].name), 1 - 1 / speedup});
    vec_last(&in->found)->remedy = remedy_in_ops(savings, STEP_COMPUTE, in->request->arena);
    return true;
}
