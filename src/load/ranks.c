#include "load/ranks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/order.h"
#include "base/text.h"

enum { MOST_GAPS_NAMED = 6, MOST_DIGITS = 9 };

int64_t rank_of_host(const struct host *host)
{
    const char *word = strstr(host->name, "rank "), *number = word ? word + strlen("rank ") : "";
    size_t digits = strspn(number, "0123456789");

    return digits && digits <= MOST_DIGITS && !number[digits] ? strtol(number, NULL, 10) : UNKNOWN;
}

/* People profile one rank, those of one machine, one of each machine, or the two ends of a pipeline. */
static bool seem_chosen(const int64_t *ranks, size_t count, int64_t world_size)
{
    int64_t stride = count > 1 ? ranks[1] - ranks[0] : 1;

    for (size_t i = 2; i < count; i++)
        if (ranks[i] - ranks[i - 1] != stride)
            return false;
    return world_size <= 0 || 2 * (int64_t)count <= world_size;
}

/* As "2, 5-7". */
static const char *list_gaps(const int64_t *ranks, size_t count, int64_t end, struct arena *arena)
{
    const char *list = "";
    int named = 0;

    for (size_t i = 0; i <= count; i++) {
        int64_t first = i ? ranks[i - 1] + 1 : 0, last = (i < count ? ranks[i] : end) - 1;

        if (first > last)
            continue;
        if (++named > MOST_GAPS_NAMED)
            return arena_printf(arena, "%s and others", list);
        list = arena_printf(arena, "%s%s%" PRId64, list, *list ? ", " : "", first);
        if (first < last)
            list = arena_printf(arena, "%s-%" PRId64, list, last);
    }
    return list;
}

void check_ranks(struct run *run, int64_t world_size, bool are_named)
{
    int64_t *ranks = xcalloc(run->hosts.count, sizeof *ranks);
    size_t stated = 0, count = 0;

    for (size_t i = 0; i < run->hosts.count; i++)
        if ((ranks[stated] = rank_of_host(run->hosts.items[i])) >= 0)
            stated++;
    sort(ranks, stated, sizeof *ranks, by_value);
    for (size_t i = 0; i < stated; i++)
        if (!count || ranks[i] != ranks[count - 1])
            ranks[count++] = ranks[i];

    int64_t end = count ? MAX(world_size, ranks[count - 1] + 1) : 0, missing = end - (int64_t)count;

    if (missing && (count > 1 || world_size > 0)) {
        bool is_choice = are_named || seem_chosen(ranks, count, world_size);
        const char *of_all = world_size > 0 ? arena_printf(&run->arena, "; the job had %" PRId64 " ranks", end) : "";

        vec_push(&run->diagnostics,
                 (struct diagnostic){is_choice ? SEVERITY_NOTE : SEVERITY_WARNING,
                                     is_choice ? "some-ranks" : "missing-ranks",
                                     arena_printf(&run->arena, "the run lacks rank%s %s%s", missing > 1 ? "s" : "",
                                                  list_gaps(ranks, count, end, &run->arena), of_all),
                                     missing});
    }
    free(ranks);
}
