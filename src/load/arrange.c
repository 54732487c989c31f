#include "load/arrange.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "load/found.h"
#include "load/ranks.h"
#include "load/readers.h"

/* Hosts that started further apart than this were not captured together. */
#define WIDEST_START_NS (INT64_C(3600) * 1000000000)
#define WIDEST_CLOCK_ERROR_PS INT64_C(1000000000000)

/* In seconds of its own wall clock; NAN if unknown. */
static double wall_time(const struct host *host, int64_t at_ps)
{
    return host->epoch_ns == UNKNOWN || host->span.from_ps > host->span.until_ps
               ? NAN
               : (double)host->epoch_ns / 1e9 + (double)at_ps / 1e12;
}

/* Whether the same rank came before with the same times. */
static bool was_seen(struct intern *seen, const struct host *host)
{
    const int64_t marks[] = {rank_of_host(host), host->epoch_ns, host->span.from_ps, host->span.until_ps};
    size_t before = seen->all.count;

    return marks[0] != UNKNOWN && intern_add(seen, marks, sizeof marks) < before;
}

void drop_earlier_captures(struct run *run)
{
    double *last_start = xcalloc(run->hosts.count, sizeof *last_start);
    struct omissions dropped = {0};
    struct intern names = {0}, seen = {0};
    size_t kept = 0;

    for (size_t i = 0; i < run->hosts.count; i++) {
        const struct host *host = run->hosts.items[i];
        uint32_t name = intern_add(&names, host->name, strlen(host->name));

        last_start[name] = fmax(last_start[name], wall_time(host, host->span.from_ps));
    }
    for (size_t i = 0; i < run->hosts.count; i++) {
        struct host *host = run->hosts.items[i];
        double pause =
            last_start[intern_find(&names, host->name, strlen(host->name))] - wall_time(host, host->span.until_ps);
        bool is_earlier = pause * 1e12 > (double)WIDEST_CLOCK_ERROR_PS;

        if (is_earlier || was_seen(&seen, host)) {
            omit(&dropped, arena_printf(&names.arena, "%s", host->path), is_earlier ? OMITTED_EARLIER : OMITTED_REPEAT);
            host_free(host);
        } else {
            run->hosts.items[kept++] = host;
        }
    }
    run->hosts.count = kept;
    omissions_report(&dropped, run);
    free(dropped.all.items);
    intern_free(&names);
    intern_free(&seen);
    free(last_start);
}

static void name_after_file(struct host *host, struct arena *arena)
{
    host->name = file_stem(host->path, arena);
}

static void name_after_directory_too(struct host *host, struct arena *arena)
{
    const char *directory = arena_text(arena, host->path, (size_t)MAX(base_name(host->path) - host->path - 1, 0));

    if (*directory)
        host->name = arena_printf(arena, "%s/%s", base_name(directory), host->name);
}

static void rename_namesakes(struct run *run, void (*rename)(struct host *host, struct arena *arena))
{
    uint32_t *name_of = xcalloc(run->hosts.count, sizeof *name_of), *uses = xcalloc(run->hosts.count, sizeof *uses);
    struct intern names = {0};

    for (size_t i = 0; i < run->hosts.count; i++) {
        name_of[i] = intern_add(&names, run->hosts.items[i]->name, strlen(run->hosts.items[i]->name));
        uses[name_of[i]]++;
    }
    for (size_t i = 0; i < run->hosts.count; i++)
        if (uses[name_of[i]] > 1)
            rename(run->hosts.items[i], &run->arena);
    intern_free(&names);
    free(name_of);
    free(uses);
}

/* Each file counts from its own start. Wall clocks put them on one axis. */
static void align_hosts(struct run *run)
{
    int64_t first_ns = INT64_MAX, last_ns = 0;

    for (size_t i = 0; i < run->hosts.count; i++) {
        if (run->hosts.items[i]->epoch_ns != UNKNOWN) {
            first_ns = MIN(first_ns, run->hosts.items[i]->epoch_ns);
            last_ns = MAX(last_ns, run->hosts.items[i]->epoch_ns);
        }
    }
    bool together = last_ns - first_ns <= WIDEST_START_NS;
    if (!together)
        vec_push(&run->diagnostics,
                 (struct diagnostic){SEVERITY_WARNING, "unaligned",
                                     "these files were captured hours apart, so each is drawn from its own start", 1});
    struct range common = ALL_TIME;

    run->span = NO_TIME;
    for (size_t i = 0; i < run->hosts.count; i++) {
        struct host *host = run->hosts.items[i];

        host->offset_ps = together && host->epoch_ns != UNKNOWN ? 1000 * (host->epoch_ns - first_ns) : 0;
        if (host->span.from_ps > host->span.until_ps)
            continue;
        run->span = range_union(run->span, range_shift(host->span, host->offset_ps));
        if (together && host->epoch_ns != UNKNOWN)
            common = range_clip(common, range_shift(host->span, host->offset_ps));
    }
    if (common.from_ps - common.until_ps > WIDEST_CLOCK_ERROR_PS)
        vec_push(&run->diagnostics, (struct diagnostic){SEVERITY_WARNING, "apart",
                                                        "these files were captured at different times, yet are shown "
                                                        "as hosts of one run; to compare two, use xpview diff",
                                                        1});
}

static int by_name(const void *left, const void *right)
{
    const struct host *a = *(struct host *const *)left, *b = *(struct host *const *)right;

    return equals(a->name, b->name) ? strcmp(a->path, b->path) : strverscmp(a->name, b->name);
}

void arrange_hosts(struct run *run)
{
    /* Several processes of one machine write the same host name, and so do containers. */
    rename_namesakes(run, name_after_file);
    rename_namesakes(run, name_after_directory_too);
    if (!run->is_reduced)
        vec_sort(&run->hosts, by_name);
    align_hosts(run);
}
