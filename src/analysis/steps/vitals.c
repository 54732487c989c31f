#include "analysis/steps/vitals.h"

#include "analysis/memory/allocators.h"
#include "analysis/memory/heap.h"
#include "analysis/steps/step_table.h"

struct vitals vitals_compute(struct request *request)
{
    const struct step_table *steps = request_steps(request);
    struct allocators allocators = allocator_peaks(request);
    const struct allocator *fullest = fullest_allocator(&allocators);
    struct heaps heaps = heaps_compute(request, false);
    struct vitals vitals = NO_VITALS;

    if (steps->kind_count && steps->kinds->count) {
        const int64_t *parts_ps = steps->kinds->parts_ps;
        int64_t idle_ps =
            steps->kinds->whole_ps - parts_ps[STEP_COMPUTE] - parts_ps[STEP_COLLECTIVE] - parts_ps[STEP_TRANSFER];

        vitals.of[VITAL_STEP_PS] = (double)steps->kinds->median_ps;
        vitals.of[VITAL_IDLE_SHARE] = ratio((double)idle_ps, (double)steps->kinds->whole_ps);
    }
    if (fullest)
        vitals.of[VITAL_PEAK_BYTES] = (double)fullest->peak_bytes;
    if (heaps.count)
        vitals.of[VITAL_PLAN_BYTES] = (double)heaps.items->peak_bytes;
    return vitals;
}
