#include "analysis/cost/peaks.h"

#define FROM_TABLE "the vendor's figure for this chip"
#define FROM_PROFILE "from the profile"

bool bus_bandwidth_is_wrong(const struct process *process)
{
    return process->model && process->bus_bandwidth > 0 &&
           process->bus_bandwidth < 0.7e9 * process->model->gigabytes_per_second;
}

/* A chip with no tf32 does that work in fp32. Another type with no figure has no peak: a wider one would flatter it. */
static void take_flops_from_table(struct peaks *peaks, const struct chip *chip, const struct cost *cost)
{
    static const char *const names[PRECISION_COUNT] = {"fp64", "fp32", "tf32", "16-bit", "8-bit", "int8", "fp4"};
    enum precision precision = cost->basis == COST_COMPUTED ? cost->precision : PRECISION_HALF;

    if (precision == PRECISION_TF32 && chip->teraflops[precision] == 0)
        precision = PRECISION_FP32;
    if (chip->teraflops[precision] == 0)
        return;
    peaks->flops = chip->teraflops[precision] * 1e12;
    peaks->precision = names[precision];
    peaks->flops_origin = FROM_TABLE;
    peaks->reference = chip->source;
}

static void choose_bandwidth(struct peaks *peaks, const struct scope *scope, const struct process *process)
{
    if (scope->peak_bandwidth > 0) {
        peaks->hbm = scope->peak_bandwidth;
        peaks->hbm_origin = "from --peak-bandwidth";
    } else if (peaks->hbm > 0 || (process->bus_bandwidth > 0 && !bus_bandwidth_is_wrong(process))) {
        peaks->hbm = peaks->hbm > 0 ? peaks->hbm : process->bus_bandwidth;
        peaks->hbm_origin = FROM_PROFILE;
    } else if (process->model && process->model->gigabytes_per_second > 0) {
        peaks->hbm = process->model->gigabytes_per_second * 1e9;
        peaks->hbm_origin = FROM_TABLE;
        peaks->reference = process->model->source;
    }
}

struct peaks peaks_for(const struct scope *scope, const struct process *process, const struct op *op)
{
    struct peaks peaks = process->peaks;

    /* A single figure serves every op, and the name of its precision says so. */
    if (scope->peak_flops > 0) {
        peaks.flops = scope->peak_flops;
        peaks.precision = "any precision";
        peaks.flops_origin = "from --peak-flops";
    } else if (peaks.flops > 0) {
        peaks.precision = is_device(process) ? "bf16 whatever the op's type" : "any precision";
        peaks.flops_origin = FROM_PROFILE;
    } else if (process->model) {
        take_flops_from_table(&peaks, process->model, &op->cost);
    }
    choose_bandwidth(&peaks, scope, process);
    return peaks;
}
