#include "analysis/memory/holdings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

/* An argument is known by its path in Python. */
static const char *name_of(const struct buffer *buffer, struct arena *arena)
{
    const char *path = buffer->op.provenance;

    return buffer->is_argument && *path ? arena_text(arena, path, strlen(path) - ends_with(path, ":")) : buffer->name;
}

struct holdings holdings_of_heap(const struct heap *heap, int64_t position, const bool *passes, struct arena *arena)
{
    struct holdings out = {heap, NULL, position, heap->point_count ? heap->points[position].bytes : heap->peak_bytes,
                           .items = arena_new(arena, struct holding, heap->buffer_count + 1)};
    int64_t rest_bytes = out.whole_bytes;
    bool has_all = true;

    for (size_t i = 0; i < heap->buffer_count; i++) {
        const struct buffer *buffer = &heap->buffers[i];
        const struct op *op = &buffer->op;

        has_all &= !passes || passes[i];
        if (!buffer_is_live(buffer, position) || (passes && !passes[i]))
            continue;
        out.items[out.count++] =
            (struct holding){name_of(buffer, arena), op->stack, op->source, op->provenance, op->shape, buffer->role,
                             buffer->bytes,          1,         op};
        rest_bytes = add_capped(rest_bytes, -buffer->bytes);
    }
    if (has_all && rest_bytes > 0)
        out.items[out.count++] =
            (struct holding){"(not listed)", "", "", "", "", BUFFER_UNKNOWN, rest_bytes, UNKNOWN, NULL};
    return out;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

struct holdings holdings_of_allocator(struct request *request, const struct allocator *allocator, int64_t position)
{
    struct allocation_rows rows = {0};

    list_allocations(request, allocator, position, &rows);

    struct holdings out = {NULL,
                           allocator,
                           position,
                           snapshot_used_bytes(&allocator->snapshots[position]),
                           arena_new(request->arena, struct holding, rows.all.count),
                           .count = rows.all.count};

    for (size_t i = 0; i < rows.all.count; i++) {
        const struct allocation_row *row = &rows.all.items[i];

        out.items[i] = (struct holding){row->name,  or_empty(row->stack), or_empty(row->source),
                                        "",         or_empty(row->shape), row->role,
                                        row->bytes, row->count,           NULL};
    }
    free(rows.all.items);
    return out;
}

static struct holdings no_such_position(struct request *request, const char *subject, int64_t asked)
{
    return (struct holdings){.note = arena_printf(request->arena, "%s has no position %" PRId64, subject, asked)};
}

static struct holdings of_plan(struct request *request, const struct heap *heap, int64_t asked)
{
    bool *passes = arena_new(request->arena, bool, heap->buffer_count);

    if (asked >= MAX((int64_t)heap->point_count, 1))
        return no_such_position(request, heap->program, asked);
    for (size_t i = 0; i < heap->buffer_count; i++)
        passes[i] = buffer_passes(&request->filter, &heap->buffers[i]);
    return holdings_of_heap(heap, asked != UNKNOWN ? asked : MAX(heap->peak_position, 0), passes, request->arena);
}

struct holdings holdings_compute(struct request *request, int64_t asked)
{
    struct heaps heaps = *request->query.allocator ? (struct heaps){0} : heaps_compute(request, false);

    if (heaps.count)
        return of_plan(request, heaps.items, asked);
    if (*request->query.scope.program || request->query.memory_space)
        return (struct holdings){.note = heaps.note ? heaps.note : "an allocator serves all programs and one space"};

    struct allocators allocators = allocators_compute(request);
    const struct allocator *allocator = fullest_allocator(&allocators);

    if (!allocator)
        return (struct holdings){.note = allocators.note};
    if (asked >= allocator->count)
        return no_such_position(request, allocator->name, asked);
    return holdings_of_allocator(request, allocator, asked != UNKNOWN ? asked : allocator->peak_position);
}

bool run_is_of_memory(const struct run *run)
{
    for (size_t h = 0; h < run->hosts.count; h++) {
        const struct host *host = run->hosts.items[h];

        if (host->processes.count || !(host->has & HAS_CLOCK) ||
            !(host->programs.count || host->snapshots.count || host->failures.count))
            return false;
    }
    return true;
}

void holdings_by_role(const struct holdings *holdings, int64_t bytes[BUFFER_ROLES])
{
    memset(bytes, 0, BUFFER_ROLES * sizeof *bytes);
    for (size_t i = 0; i < holdings->count; i++)
        bytes[holdings->items[i].role] = add_capped(bytes[holdings->items[i].role], holdings->items[i].bytes);
}
