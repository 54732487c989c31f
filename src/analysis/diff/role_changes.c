#include "analysis/diff/role_changes.h"

#include <inttypes.h>

#include "analysis/diff/diff.h"
#include "analysis/diff/verdict.h"
#include "analysis/memory/heap_roles.h"
#include "analysis/memory/holdings.h"
#include "base/builder.h"
#include "base/units.h"
#include "names/memory/buffers.h"

enum { MOST_ROLES_TOLD = 3 };

struct peak {
    int64_t whole_bytes, role_bytes[BUFFER_ROLES];
    int64_t undonated_bytes; /* 0 unless they are worth a finding */
};

static struct peak highest_peak(struct request *request, bool is_planned)
{
    struct heaps heaps = is_planned ? heaps_compute(request, false) : (struct heaps){0};
    struct allocators allocators = is_planned ? (struct allocators){0} : allocators_compute(request);
    const struct allocator *allocator = fullest_allocator(&allocators);
    struct holdings held = {0};
    struct peak peak = {0};

    if (heaps.count) {
        held = holdings_of_heap(heaps.items, MAX(heaps.items->peak_position, 0), NULL, request->arena);
        peak.whole_bytes = heaps.items->peak_bytes;
        peak.undonated_bytes = heap_lacks_donation(heaps.items) ? heaps.items->undonated_bytes : 0;
    } else if (allocator) {
        held = holdings_of_allocator(request, allocator, allocator->peak_position);
        peak.whole_bytes = allocator->peak_bytes;
    }
    holdings_by_role(&held, peak.role_bytes);
    return peak;
}

static void add_roles(struct builder *text, const struct peak *before, const struct peak *after)
{
    int64_t least_bytes = round_capped(SMALLEST_CHANGE * (double)MAX(before->whole_bytes, after->whole_bytes));
    int64_t deltas[BUFFER_ROLES];

    for (enum buffer_role role = 0; role < BUFFER_ROLES; role++)
        deltas[role] = role == BUFFER_UNKNOWN ? 0 : add_capped(after->role_bytes[role], -before->role_bytes[role]);
    for (int told = 0; told < MOST_ROLES_TOLD; told++) {
        enum buffer_role most = BUFFER_UNKNOWN;

        for (enum buffer_role role = 0; role < BUFFER_ROLES; role++)
            most = imaxabs(deltas[role]) > imaxabs(deltas[most]) ? role : most;
        if (imaxabs(deltas[most]) <= least_bytes)
            break;
        builder_printf(text, "%s %s %s%s", told ? "," : "By inferred role:", buffer_role_names[most],
                       deltas[most] > 0 ? "+" : "", format_bytes(deltas[most]).text);
        deltas[most] = 0;
    }
    if (text->text.count)
        builder_add(text, ".");
}

const char *role_changes_describe(struct request *request, const struct memory_diff *diff)
{
    struct peak before = {0}, after;
    struct builder text = {0};
    struct request baseline;
    struct error err;

    if (!diff->headline || *request->query.scope.filter)
        return NULL;
    if (request_open_baseline(&baseline, request, &err))
        before = highest_peak(&baseline, diff->is_planned);
    request_close(&baseline, &err);
    after = highest_peak(request, diff->is_planned);
    /* The headline may be of a device's peak, where the host's is higher. */
    if (before.whole_bytes != diff->before_bytes || after.whole_bytes != diff->after_bytes)
        return NULL;
    add_roles(&text, &before, &after);
    if (!before.undonated_bytes != !after.undonated_bytes)
        builder_printf(&text, "%sOnly the %s run holds %s of arguments twice, for lack of donation.",
                       text.text.count ? " " : "", before.undonated_bytes ? "earlier" : "later",
                       format_bytes(MAX(before.undonated_bytes, after.undonated_bytes)).text);
    return text.text.count ? builder_finish(&text, request->arena) : NULL;
}
