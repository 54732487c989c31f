#include "load/load.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "load/find.h"
#include "load/host_files.h"
#include "load/readers.h"
#include "load/summary/summary_file.h"

/* Hosts that started further apart than this were not captured together. */
#define WIDEST_START_NS (INT64_C(3600) * 1000000000)
#define WIDEST_CLOCK_ERROR_PS INT64_C(1000000000000)

enum { MOST_HOSTS_HELD = 8, FRESH_SECONDS = 3, WRITER_PAUSE_US = 300000 };

struct loading {
    const struct load_request *request;
    struct progress *progress;
    struct file_groups groups;
    atomic_bool has_reduced;
};

static bool is_held(const struct loading *loading, const struct host *host, size_t i)
{
    const char *held = loading->request->held;
    struct arena scratch = {0};
    struct filter filter;
    struct error checked_before;

    if (!held)
        return i == 0;
    filter_compile(&filter, held, &checked_before);

    bool matches = filter_matches(&filter, host->name) || filter_matches(&filter, file_stem(host->path, &scratch));

    filter_free(&filter);
    arena_free(&scratch);
    return matches;
}

static struct host *reduced(const struct host *whole, const struct loading *loading)
{
    struct wire_out bytes = loading->request->summarise(whole, loading->progress);
    struct host *host = host_new(whole->path);
    struct error never;

    summary_read(host, bytes.items, bytes.count, &never);
    host_finish(host);
    free(bytes.items);
    return host;
}

static const struct host *reduced_earlier(const struct run *earlier, const char *path)
{
    for (size_t i = 0; earlier && i < earlier->hosts.count; i++)
        if (earlier->hosts.items[i]->summary && equals(earlier->hosts.items[i]->path, path))
            return earlier->hosts.items[i];
    return NULL;
}

static void load_host(void *context, size_t i)
{
    struct loading *loading = context;
    struct host_files *files = &loading->groups.all.items[i];
    const struct host *known = reduced_earlier(loading->request->earlier, files->paths.items[0]);

    if (known && !is_held(loading, known, i)) {
        files->host = reduced(known, loading);
        loading->has_reduced = true;
        return;
    }
    struct load_request request = *loading->request;

    /* A summary is made of everything. */
    if (loading->groups.all.count > MOST_HOSTS_HELD)
        request.needs = NEEDS_ALL;
    host_files_read(files, &request, loading->progress);

    struct host *whole = files->host;

    if (whole && !whole->summary && host_event_count(whole) && loading->request->summarise &&
        loading->groups.all.count > MOST_HOSTS_HELD && !is_held(loading, whole, i)) {
        files->host = reduced(whole, loading);
        loading->has_reduced = true;
        host_free(whole);
    }
}

static bool list_files(struct loading *loading, struct run *run, struct error *err)
{
    const struct load_request *request = loading->request;
    struct found found = {0};
    struct filter runs;
    bool ok = filter_compile(&runs, request->run_pattern ? request->run_pattern : "", err);

    for (size_t i = 0; ok && i < request->path_count; i++)
        ok = find_files(request->paths[i], &runs, &found, &run->arena, loading->progress, err);
    if (ok) {
        loading->groups = group_files(found.files.items, found.files.count);
        run->name = request->path_count == 1 ? arena_printf(&run->arena, "%s", found.name)
                                             : arena_printf(&run->arena, "%zu files", found.files.count);
    }
    for (size_t i = 0; i < found.files.count; i++)
        vec_push(&run->files, arena_printf(&run->arena, "%s", found.files.items[i]));
    if (ok && found.other_runs)
        vec_push(&run->diagnostics,
                 (struct diagnostic){SEVERITY_NOTE, "other-runs",
                                     arena_printf(&run->arena, "opened %s; --run REGEX picks another run", run->name),
                                     (int64_t)found.other_runs});
    free(found.files.items);
    filter_free(&runs);
    return ok;
}

/* Several processes of one machine write the same host name; their file names then tell them apart. */
static void rename_namesakes(struct run *run)
{
    bool *shared = xcalloc(run->hosts.count, sizeof *shared);

    for (size_t i = 0; i < run->hosts.count; i++)
        for (size_t j = 0; j < i; j++)
            if (equals(run->hosts.items[i]->name, run->hosts.items[j]->name))
                shared[i] = shared[j] = true;
    for (size_t i = 0; i < run->hosts.count; i++)
        if (shared[i])
            run->hosts.items[i]->name = file_stem(run->hosts.items[i]->path, &run->arena);
    free(shared);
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

static struct run *load_once(const struct load_request *request, struct progress *progress, struct error *err)
{
    struct run *run = xcalloc(1, sizeof *run);
    struct loading loading = {.request = request, .progress = progress};

    if (list_files(&loading, run, err))
        parallel_for(loading.groups.all.count, load_host, &loading);
    for (size_t i = 0; i < loading.groups.all.count; i++) {
        const struct host_files *files = &loading.groups.all.items[i];

        if (files->host)
            vec_push(&run->hosts, files->host);
        for (size_t j = 0; j < files->problems.count; j++)
            vec_push(&run->diagnostics,
                     (struct diagnostic){SEVERITY_ERROR, "unreadable",
                                         arena_printf(&run->arena, "%s", files->problems.items[j]), 1});
    }
    if (!run->hosts.count && loading.groups.all.count)
        error_set(err, ERROR_IO, "%s", loading.groups.all.items->problems.items[0]);
    file_groups_free(&loading.groups);
    run->is_reduced = loading.has_reduced;
    if (!run->hosts.count) {
        run_free(run);
        return NULL;
    }
    rename_namesakes(run);
    if (!run->is_reduced)
        vec_sort(&run->hosts, by_name);
    align_hosts(run);
    return run;
}

static struct run_entry newest_runs(const struct load_request *request, struct run_list *runs, struct arena *arena,
                                    const struct progress *progress)
{
    struct run_entry newest = {0};
    struct filter all = {0}, wanted;
    struct error ignored;

    filter_compile(&wanted, request->run_pattern ? request->run_pattern : "", &ignored);
    for (size_t i = 0, first = 0; i < request->path_count; i++, first = runs->all.count) {
        find_runs(request->paths[i], &all, runs, arena, progress);
        while (first < runs->all.count && !filter_matches(&wanted, runs->all.items[first].path))
            first++;
        if (first < runs->all.count) {
            newest.fingerprint = hash_mix(newest.fingerprint + 1, runs->all.items[first].fingerprint);
            newest.modified = MAX(newest.modified, equals(request->paths[i], runs->all.items[first].path) &&
                                                           reader_by_name(request->paths[i])
                                                       ? 0
                                                       : runs->all.items[first].modified);
        }
    }
    filter_free(&wanted);
    return newest;
}

uint64_t survey_runs(const struct load_request *request, struct run_list *runs, struct arena *arena,
                     const struct progress *progress)
{
    return newest_runs(request, runs, arena, progress).fingerprint;
}

static bool is_whole(const struct run *run)
{
    bool whole = run != NULL;

    for (size_t i = 0; whole && i < run->diagnostics.count; i++)
        whole = run->diagnostics.items[i].severity != SEVERITY_ERROR;
    for (size_t h = 0; whole && h < run->hosts.count; h++)
        for (size_t i = 0; i < run->hosts.items[h]->diagnostics.count; i++)
            whole &= !equals(run->hosts.items[h]->diagnostics.items[i].code, "cut-off");
    return whole;
}

/* Returns once the files of a directory have stopped growing. False if they had not been. */
static bool wait_for_writer(const struct load_request *request, struct progress *progress)
{
    struct run_entry before = {0};
    int looks = 0;

    for (bool grows = true; grows && !is_cancelled(progress); looks++) {
        struct run_list runs = {0};
        struct arena scratch = {0};
        struct run_entry now = newest_runs(request, &runs, &scratch, progress);

        grows = now.fingerprint != before.fingerprint && llabs(time(NULL) - now.modified) <= FRESH_SECONDS;
        before = now;
        free(runs.all.items);
        arena_free(&scratch);
        if (grows)
            usleep(WRITER_PAUSE_US);
    }
    return looks > 1;
}

struct run *run_load(const struct load_request *request, struct progress *progress, struct error *err)
{
    struct run *run = load_once(request, progress, err);

    if (is_whole(run) || !wait_for_writer(request, progress))
        return run;
    run_free(run);
    *err = (struct error){0};
    progress->done = progress->total = 0;
    return load_once(request, progress, err);
}
