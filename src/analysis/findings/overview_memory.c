/* What fills the memory; and if it ran out, what was asked for, what was there, why, and what would help. */
#include "analysis/findings/overview.h"
#include "analysis/memory/cures.h"
#include "base/text.h"
#include "base/units.h"
#include "names/memory/buffers.h"

enum { MOST_CURES = 3, ROLES_A_LINE = 3 };

/* On two lines, the second of which says that they are inferred. */
static void describe_roles(struct figures *out, const struct holdings *holdings)
{
    int64_t bytes[BUFFER_ROLES];
    int listed = 0;

    holdings_by_role(holdings, bytes);
    if (bytes[BUFFER_UNKNOWN] >= holdings->whole_bytes)
        return;
    for (; listed < 2 * ROLES_A_LINE; listed++) {
        size_t role = 0;

        for (size_t i = 1; i < BUFFER_ROLES; i++)
            role = bytes[i] > bytes[role] ? i : role;
        if (bytes[role] <= holdings->whole_bytes / 100)
            break;
        figure_add(out, listed < ROLES_A_LINE ? "By role" : "(inferred)",
                   arena_printf(out->arena, "%s_bytes", buffer_role_names[role]), buffer_role_names[role],
                   format_bytes(bytes[role]).text)
            ->amount = (double)bytes[role];
        bytes[role] = 0;
    }
    if (listed <= ROLES_A_LINE)
        figure_add(out, "(inferred)", "role_basis", "",
                   holdings->heap ? "from the names of arguments and scopes" : "from the stacks that allocated it");
}

/* Of the lines of source, or the buffers that have none. What has no owner at all says nothing. */
static void describe_largest(struct figures *out, const struct holdings *holdings)
{
    struct intern names = {0};
    int64_t *sums = arena_new(out->arena, int64_t, holdings->count), most = 0;
    const char *largest = NULL;

    for (const struct holding *it = holdings->items; it && it < holdings->items + holdings->count; it++) {
        const char *name = it->op && *it->source ? base_name(it->source) : it->name;
        int64_t *sum = &sums[intern_add(&names, name, strlen(name))];

        *sum = add_capped(*sum, it->bytes);
        if (*sum > most && (it->op || *name != '(' || *it->stack)) {
            most = *sum;
            largest = name;
        }
    }
    if (largest)
        figure_add(out, "Largest", "largest_holder_bytes", "",
                   arena_printf(out->arena, "%s from %s", format_bytes(most).text, largest))
            ->amount = (double)most;
    intern_free(&names);
}

static void describe_holdings(struct figures *out, const struct failure_row *failure, const struct holdings *holdings)
{
    struct cures cures = cures_for(failure, holdings, out->arena);
    size_t first = out->all.count;

    describe_roles(out, holdings);
    describe_largest(out, holdings);
    for (size_t i = 0; i < MIN(cures.all.count, MOST_CURES); i++) {
        const struct cure *cure = &cures.all.items[i];

        figure_add(out, failure ? "Cure" : "To save", "cure_bytes", "",
                   cure->bytes == UNKNOWN
                       ? cure->text
                       : arena_printf(out->arena, "Up to %s: %s", format_bytes(cure->bytes).text, cure->text))
            ->amount = cure->bytes == UNKNOWN ? NAN : (double)cure->bytes;
    }
    figures_lead_to(out, first, holdings->heap ? "memory" : holdings->allocator ? "allocations" : "oom");
}

static struct holdings holdings_at_failure(struct request *request, const struct failure_row *failure)
{
    if (failure->allocator)
        return holdings_of_allocator(request, failure->allocator, failure->position);

    struct heaps heaps = heaps_compute(request, false);
    const struct heap *heap = heaps.count ? heaps.items : NULL;

    /* The log's own listing; else the largest plan of a dump that was opened with it. */
    for (size_t i = 0; i < heaps.count; i++)
        heap = heaps.items[i].program == failure->is.program ? &heaps.items[i] : heap;
    return heap ? holdings_of_heap(heap, MAX(heap->peak_position, 0), NULL, request->arena) : (struct holdings){0};
}

void describe_failure(struct request *request, struct figures *out)
{
    struct failures failures = failures_compute(request);
    const struct failure_row *failure = telling_failure(&failures);

    if (!failure)
        return;

    struct holdings holdings = holdings_at_failure(request, failure);
    struct figure *asked =
        figure_add(out, "Failed", "requested_bytes", "",
                   failures.count == 1 ? failure->asked
                                       : arena_printf(out->arena, "%s It is one of %s failures.", failure->asked,
                                                      format_count((int64_t)failures.count).text));

    asked->amount = failure->is.requested_bytes == UNKNOWN ? NAN : (double)failure->is.requested_bytes;
    asked->warns = true;
    if (failure->found)
        figure_add(out, "There was", "memory_at_failure", "", failure->found);
    figure_add(out, "Cause", "failure_cause", "", failure->reason);
    figures_lead_to(out, 0, "oom");
    describe_holdings(out, failure, &holdings);
}

static void describe_allocator(struct figures *out, const struct allocator *fullest, size_t count)
{
    bool is_sized = fullest->capacity_bytes != UNKNOWN, has_reserve = fullest->reserved_peak_bytes != UNKNOWN;

    figure_add(out, "Peak memory", "allocator_peak_bytes", "",
               arena_printf(out->arena, "%s%s%s in use by allocator %s%s%s%s", format_bytes(fullest->peak_bytes).text,
                            is_sized ? " of " : "", is_sized ? format_bytes(fullest->capacity_bytes).text : "",
                            fullest->name, count > 1 ? arena_printf(out->arena, " (of %zu)", count) : "",
                            has_reserve ? "; reserved " : "",
                            has_reserve ? format_bytes(fullest->reserved_peak_bytes).text : ""))
        ->amount = (double)fullest->peak_bytes;
    figures_lead_to(out, 0, "allocations");
}

void describe_memory(struct request *request, struct figures *out)
{
    struct allocators allocators = allocator_peaks(request);
    const struct allocator *fullest = fullest_allocator(&allocators);
    struct heaps heaps = heaps_compute(request, false);

    if (fullest)
        describe_allocator(out, fullest, allocators.count);
    if (heaps.count) {
        figure_add(out, fullest ? "Planned" : "Peak memory", "planned_peak_bytes", "",
                   arena_printf(out->arena, "%s planned for %s", format_bytes(heaps.items->peak_bytes).text,
                                heaps.items->program))
            ->amount = (double)heaps.items->peak_bytes;
        figures_lead_to(out, out->all.count - 1, "memory");
    }
    /* A profile's first screen is about its time, and a failure has its own lines. */
    if (!run_is_of_memory(request->run) || run_has_failures(request->run) || !(heaps.count || fullest))
        return;

    struct holdings holdings =
        heaps.count ? holdings_of_heap(heaps.items, MAX(heaps.items->peak_position, 0), NULL, request->arena)
                    : holdings_compute(request, UNKNOWN);

    describe_holdings(out, NULL, &holdings);
}
