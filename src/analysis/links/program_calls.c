#include "analysis/links/program_calls.h"

#include <stdlib.h>

#include "analysis/links/links.h"
#include "base/order.h"
#include "model/walk.h"
#include "names/markers.h"

/* In order of start. Each end is the latest so far. */
struct calls {
    VEC(int64_t) starts, ends;
};

/* By track, and then of all tracks. */
static const void *list_calls(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct calls *calls = arena_new(arena, struct calls, host->tracks.count + 1);
    bool *is_other = xcalloc(host->labels.count, sizeof *is_other), has_any = false;
    struct walk walk = {.skipped = is_other};
    struct walk_step step;

    for (size_t i = 0; i < host->labels.count; i++)
        has_any |= !(is_other[i] = !call_runs_program(host->labels.items[i].name));
    for (size_t i = 0; has_any && i < host->tracks.count; i++)
        if (host->tracks.items[i].role == TRACK_THREAD)
            walk_add(&walk, &host->tracks.items[i], ALL_TIME);
    while (walk_next(&walk, &step)) {
        struct calls *lists[] = {&calls[step.track - host->tracks.items], &calls[host->tracks.count]};

        for (size_t i = 0; i < COUNT(lists); i++) {
            int64_t end_ps = MAX(step.span.until_ps, lists[i]->ends.count ? *vec_last(&lists[i]->ends) : INT64_MIN);

            vec_push(&lists[i]->starts, step.span.from_ps);
            vec_push(&lists[i]->ends, end_ps);
        }
    }
    for (size_t i = 0; i <= host->tracks.count; i++) {
        arena_adopt(arena, calls[i].starts.items);
        arena_adopt(arena, calls[i].ends.items);
    }
    free(is_other);
    return calls;
}

struct kernel_launch kernel_launch(const struct host *host, const struct track *stream, struct event_ref ref)
{
    const struct link_end *end = launch_of(host, stream, ref);

    return end ? (struct kernel_launch){end->track, track_start(&host->tracks.items[end->track], end->ref)}
               : (struct kernel_launch){NONE, 0};
}

bool has_program_calls(const struct host *host)
{
    const struct calls *calls = memo_get(host->results, list_calls, host, 0);

    return calls[host->tracks.count].starts.count;
}

bool launched_together(const struct host *host, struct kernel_launch earlier, struct kernel_launch later)
{
    if (earlier.track == NONE || later.track == NONE)
        return false;

    /* ROCm puts launches on tracks of their own, so only their times tie them to a call. */
    const struct calls *calls = memo_get(host->results, list_calls, host, 0);
    const struct calls *own = &calls[calls[later.track].starts.count ? later.track : host->tracks.count];
    size_t begun = count_below(own->starts.items, own->starts.count, MIN(earlier.at_ps, later.at_ps) + 1);

    return begun && own->ends.items[begun - 1] >= MAX(earlier.at_ps, later.at_ps);
}
