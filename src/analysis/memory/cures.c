#include "analysis/memory/cures.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/memory/growth.h"
#include "analysis/memory/heap_roles.h"
#include "base/units.h"
#include "names/memory/buffers.h"

enum { LEAST_PERCENT = 10, SMALLEST_VOCABULARY = 8000 };

/* clang-format off */
static const struct {
    enum buffer_role role;
    int least_percent;
    const char *texts[2]; /* by framework */
} role_cures[] = {
    {BUFFER_ACTIVATION, 15, {"Use a smaller batch and accumulate gradients, or recompute activations with jax.checkpoint.",
                             "Use a smaller batch, or recompute activations with torch.utils.checkpoint. To infer, use no_grad."}},
    {BUFFER_OPTIMIZER,  25, {"Shard the optimizer's state over the data axis, or keep it in bfloat16.",
                             "Shard the optimizer's state (FSDP, ZeRO), or keep it in 8 bits."}},
    {BUFFER_PARAMETER,  40, {"Shard the parameters over more devices, or store them in fewer bits.",
                             "Shard the parameters (FSDP, tensor parallelism), or store them in fewer bits."}},
    {BUFFER_CACHE,      25, {"Shrink the cache: fewer or shorter sequences, or fewer bits.",
                             "Shrink the cache: fewer or shorter sequences, or fewer bits."}},
};
/* clang-format on */

static void add(struct cures *cures, int64_t bytes, bool is_free, const char *text)
{
    vec_push(&cures->all, (struct cure){bytes, text, is_free});
}

static bool matters(const struct holdings *holdings, int64_t bytes, int percent)
{
    return bytes > 0 && bytes >= holdings->whole_bytes / 100 * percent;
}

static void cure_cause(struct cures *cures, const struct failure_row *row)
{
    const struct failure *it = &row->is;

    if (row->cause == CAUSE_OTHER_PROCESS)
        add(cures, row->outside_bytes, true,
            "Find the holder with nvidia-smi: ranks that all open GPU 0, a stale job, or JAX preallocating.");
    else if (row->cause == CAUSE_FRAGMENTATION && it->framework == IN_XLA)
        add(cures, it->free_bytes, true, "Allocate what lives long first, and delete arrays that are done with.");
    else if (row->cause == CAUSE_FRAGMENTATION && it->has_expandable_segments)
        add(cures, row->idle_bytes, true,
            "Segments are expandable already. Use fewer streams or CUDA graphs: each keeps its own.");
    else if (row->cause == CAUSE_FRAGMENTATION)
        add(cures, row->idle_bytes, true,
            "Let segments grow, so that their holes join: set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.");
    else if (it->allowed_bytes != UNKNOWN && it->capacity_bytes > it->allowed_bytes)
        add(cures, it->capacity_bytes - it->allowed_bytes, true, "Raise set_per_process_memory_fraction().");
    else if (!it->is_of_program && it->capacity_bytes != UNKNOWN && it->requested_bytes > it->capacity_bytes)
        add(cures, it->requested_bytes, true, "Check that tensor's shape for a stray broadcast, or make it in chunks.");
}

static int64_t last_dimension(const char *shape)
{
    const char *at = shape + strcspn(shape, "]");

    while (at > shape && !strchr("[,", at[-1]))
        at--;
    return strtoll(at, NULL, 10);
}

/* The longest side of the largest embedding; or 0. */
static int64_t vocabulary_size(const struct holdings *holdings)
{
    for (const struct holding *it = holdings->items; it && it < holdings->items + holdings->count; it++)
        if (it->role == BUFFER_PARAMETER && tells_of_vocabulary(it->provenance) && strchr(it->shape, '['))
            return MAX(strtoll(strchr(it->shape, '[') + 1, NULL, 10), last_dimension(it->shape));
    return 0;
}

static int64_t logits_bytes(const struct holdings *holdings)
{
    int64_t vocabulary = vocabulary_size(holdings), bytes = 0;

    for (const struct holding *it = holdings->items; it && it < holdings->items + holdings->count; it++) {
        bool passes = it->role == BUFFER_ACTIVATION || it->role == BUFFER_TEMPORARY || it->role == BUFFER_UNKNOWN;

        if (passes && (tells_of_logits(it->stack) || tells_of_logits(it->provenance) ||
                       (vocabulary >= SMALLEST_VOCABULARY && it->role != BUFFER_UNKNOWN &&
                        last_dimension(it->shape) == vocabulary)))
            bytes = add_capped(bytes, it->bytes);
    }
    return bytes;
}

static void cure_plan(struct cures *cures, const struct holdings *holdings, struct arena *arena)
{
    const struct heap *heap = holdings->heap;
    const struct buffer *worst = NULL;

    if (heap_lacks_donation(heap))
        add(cures, heap->undonated_bytes, true,
            arena_printf(arena, "Donate the %" PRId64 " arguments that come back as results: jax.jit's donate_argnums.",
                         heap->undonated_count));
    for (size_t i = 0; i < heap->buffer_count; i++)
        if (buffer_is_live(&heap->buffers[i], holdings->position) &&
            heap->buffers[i].padding_bytes > (worst ? worst->padding_bytes : 0))
            worst = &heap->buffers[i];
    if (worst && matters(holdings, heap_padding_bytes(heap), LEAST_PERCENT))
        add(cures, heap_padding_bytes(heap), true,
            arena_printf(arena, "Avoid padding, most of all in %.*s: make the last dimension a multiple of 128.",
                         (int)shape_less_layout(worst->op.shape).length, worst->op.shape));
}

static void cure_growth(struct cures *cures, const struct holdings *holdings, struct arena *arena)
{
    struct growth growth = growth_until(holdings->allocator, holdings->position);

    if (growth.steps)
        add(cures, growth.bytes, true,
            arena_printf(arena, "It grows by %s in each of %" PRId64 " steps%s%s: detach or drop what is kept.",
                         format_bytes(growth.bytes / growth.steps).text, growth.steps,
                         growth.owner ? ", most from " : "", growth.owner ? growth.owner : ""));
}

/* With no role to go by, the advice is on what to record. */
static const char *next_step(const struct failure_row *row, const struct holdings *holdings)
{
    if (row->is.device && !row->is.is_of_program && !allocator_serves_a_device(row->is.device))
        return "Check the shape of what was asked for; if that is right, use a smaller batch.";
    if (row->is.framework == IN_PYTORCH && !row->host->segments.count)
        return "Use a smaller batch. To see what fills it, record a snapshot: "
               "torch.cuda.memory._record_memory_history().";
    if (row->is.framework == IN_XLA && !holdings->heap)
        return "Use a smaller batch. To see what fills it, run with XLA_FLAGS=--xla_dump_to=DIR, and open DIR.";
    return "Use a smaller batch, or more devices. The Memory pane lists what is largest.";
}

static int best_first(const void *left, const void *right)
{
    const struct cure *a = left, *b = right;

    if (a->is_free != b->is_free)
        return COMPARE(b->is_free, a->is_free);
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : strcmp(a->text, b->text);
}

struct cures cures_for(const struct failure_row *failure, const struct holdings *holdings, struct arena *arena)
{
    struct cures cures = {0};
    int64_t by_role[BUFFER_ROLES], logits = logits_bytes(holdings);

    if (failure)
        cure_cause(&cures, failure);
    if (holdings->heap)
        cure_plan(&cures, holdings, arena);
    if (holdings->allocator)
        cure_growth(&cures, holdings, arena);
    if (matters(holdings, logits, LEAST_PERCENT))
        add(&cures, logits, false, "Compute the logits and their loss in chunks of tokens, or with a fused kernel.");
    holdings_by_role(holdings, by_role);
    for (size_t i = 0; i < COUNT(role_cures); i++)
        if (matters(holdings, by_role[role_cures[i].role], role_cures[i].least_percent))
            add(&cures, by_role[role_cures[i].role], false, role_cures[i].texts[holdings->heap ? IN_XLA : IN_PYTORCH]);
    if (failure && !cures.all.count)
        add(&cures, UNKNOWN, false, next_step(failure, holdings));
    vec_sort(&cures.all, best_first);
    arena_adopt(arena, cures.all.items);
    return cures;
}
