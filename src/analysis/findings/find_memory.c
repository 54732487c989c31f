/* What wastes memory and no time. */
#include <inttypes.h>

#include "analysis/findings/finder.h"
#include "analysis/memory/heap_roles.h"
#include "analysis/memory/holdings.h"
#include "analysis/ops/programs.h"
#include "base/text.h"
#include "base/units.h"

/* Whoever profiles a job's time has no use for a word on less memory than this. */
enum { LEAST_IN_A_PROFILE = 256 << 20 };

static bool any_plan_may_lack_donation(struct request *request)
{
    struct scoped_programs programs = programs_in_scope(request);

    for (size_t i = 0; i < programs.count; i++)
        if (plan_may_lack_donation(programs.items[i].hlo->buffers))
            return true;
    return false;
}

/* Only the largest plan decides whether the job fits. A finding of the same kind about time has the same cure. */
void find_undonated_state(struct finder *in)
{
    for (size_t i = 0; i < in->found.count; i++)
        if (equals(in->found.items[i].kind, "donation"))
            return;

    struct heaps heaps =
        any_plan_may_lack_donation(in->request) ? heaps_compute(in->request, false) : (struct heaps){0};
    const struct heap *heap = heaps.items;

    if (!heaps.count || !heap_lacks_donation(heap) ||
        (heap->undonated_bytes < LEAST_IN_A_PROFILE && !run_is_of_memory(in->request->run)))
        return;
    finder_add(in, "donation", NAN, "memory",
               arena_printf(in->request->arena,
                            "%s holds %s twice, as %" PRId64 " arguments and as results, in a peak of %s: donate them "
                            "with donate_argnums.",
                            heap->program, format_bytes(heap->undonated_bytes).text, heap->undonated_count,
                            format_bytes(heap->peak_bytes).text));
}
