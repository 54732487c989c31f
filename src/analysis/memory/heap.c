#include "analysis/memory/heap.h"

#include <inttypes.h>

#include "analysis/memory/heap_replay.h"
#include "analysis/memory/heap_roles.h"
#include "analysis/ops/programs.h"

enum { MOST_SPACES = 64 };

const char *memory_space_name(int64_t space)
{
    return space == 0 ? "main memory" : space == 1 ? "VMEM or collective" : space == 5 ? "host" : "other";
}

bool buffer_passes(struct matcher *matcher, const struct buffer *buffer)
{
    return matcher->field == FIELD_NAME ? filter_matches(&matcher->filter, buffer->name)
                                        : matcher_op(matcher, &buffer->op);
}

/* A host's own buffers are shared, and never change. */
static struct heap copy_of(const struct heap *stored, struct arena *arena)
{
    struct heap heap = *stored;

    heap.buffers = arena_new(arena, struct buffer, heap.buffer_count);
    for (size_t i = 0; i < heap.buffer_count; i++)
        heap.buffers[i] = stored->buffers[i];
    return heap;
}

static int by_peak(const void *left, const void *right)
{
    const struct heap *a = left, *b = right;

    if (a->peak_bytes != b->peak_bytes)
        return COMPARE(b->peak_bytes, a->peak_bytes);
    return a->program != b->program ? strverscmp(a->program, b->program) : COMPARE(a->memory_space, b->memory_space);
}

static size_t list_spaces(const Hlo__BufferAssignment *plan, int64_t spaces[MOST_SPACES])
{
    size_t count = 1;

    spaces[0] = 0;
    for (size_t i = 0; i < plan->n_allocations && count < MOST_SPACES; i++) {
        size_t at = 0;

        spaces[count] = plan->allocations[i]->color;
        while (spaces[at] != spaces[count])
            at++;
        count += at == count;
    }
    return count;
}

struct heaps heaps_compute(struct request *request, bool every_space)
{
    struct scoped_programs programs = programs_in_scope(request);
    const char *note = programs.note;
    VEC(struct heap) heaps = {0};
    bool any_plan = false;

    for (size_t i = 0; i < programs.count && !is_cancelled(request->progress); i++) {
        const struct scoped_program *one = &programs.items[i];
        int64_t spaces[MOST_SPACES];
        size_t count = one->hlo->buffers ? list_spaces(one->hlo->buffers, spaces) : 0;

        any_plan |= count > 0;
        for (size_t space = 0; space < count; space++) {
            struct heap heap = {.program = one->program->name, .host = one->host, .memory_space = spaces[space]};

            if (!every_space && spaces[space] != request->query.memory_space)
                continue;
            heap_replay(&heap, one->program, one->hlo, request->arena);
            if (plan_may_lack_donation(one->hlo->buffers))
                heap_pair_undonated(&heap, one->hlo, request->arena);
            vec_push(&heaps, heap);
            if (heap.flaw)
                note = arena_printf(request->arena, "%s: %s", heap.program, heap.flaw);
        }
    }
    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];

        for (size_t i = 0; i < host->stored.heaps.count && request_has_host(request, host); i++) {
            if (!request->query.memory_space &&
                filter_matches(&request->programs, host->stored.heaps.items[i].program)) {
                vec_push(&heaps, copy_of(&host->stored.heaps.items[i], request->arena));
                note = vec_last(&heaps)->flaw;
            }
        }
    }
    for (size_t i = 0; i < heaps.count; i++)
        heap_infer_roles(&heaps.items[i]);
    vec_sort(&heaps, by_peak);
    if (!heaps.count && !note)
        note =
            any_plan
                ? arena_printf(request->arena, "no program uses memory space %" PRId64, request->query.memory_space)
                : "this HLO has no buffer assignment; of a dump, open the directory, or a file of after_optimizations";
    return (struct heaps){arena_adopt(request->arena, heaps.items), heaps.count, note};
}
