#include "load/load.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "load/arrange.h"
#include "load/common/host_builder.h"
#include "load/copies.h"
#include "load/find.h"
#include "load/host_files.h"
#include "load/ranks.h"
#include "load/readers.h"
#include "load/summary/summary_file.h"
#include "model/completeness.h"

enum { MOST_HOSTS_HELD = 8, FRESH_SECONDS = 3, WRITER_PAUSE_US = 300000 };

struct loading {
    const struct load_request *request;
    struct progress *progress;
    struct found found;
    struct file_groups groups;
    struct idmap earlier_hosts; /* by the hash of a path */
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
    struct wire_out bytes = loading->request->summarise(whole, loading->request->needs, loading->progress);
    struct host *host = host_new(whole->path);
    struct error never;

    summary_read(host, bytes.items, bytes.count, &never);
    host_finish(host);
    free(bytes.items);
    return host;
}

static void index_earlier_hosts(struct loading *loading)
{
    const struct run *earlier = loading->request->earlier;

    for (uint32_t i = 0; earlier && i < earlier->hosts.count; i++)
        idmap_put(&loading->earlier_hosts, hash_text(earlier->hosts.items[i]->path), i);
}

static const struct host *reduced_earlier(const struct loading *loading, const char *path)
{
    uint32_t index = idmap_get(&loading->earlier_hosts, hash_text(path));
    const struct host *host = index == NONE ? NULL : loading->request->earlier->hosts.items[index];

    return host && host_is_summary(host) && equals(host->path, path) ? host : NULL;
}

static void load_host(void *context, size_t i)
{
    struct loading *loading = context;
    struct host_files *files = &loading->groups.all.items[i];
    const struct host *known = reduced_earlier(loading, files->paths.items[0]);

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

    if (whole && !files->joined.count && !host_is_summary(whole) && host_event_count(whole) &&
        loading->request->summarise && loading->groups.all.count > MOST_HOSTS_HELD && !is_held(loading, whole, i)) {
        files->host = reduced(whole, loading);
        loading->has_reduced = true;
        host_free(whole);
    }
}

static void tell_of_the_rest(const struct found *found, struct run *run)
{
    omissions_report(&found->omissions, run);
    if (found->other_capture)
        vec_push(&run->diagnostics,
                 (struct diagnostic){SEVERITY_NOTE, "passed-over",
                                     arena_printf(&run->arena,
                                                  "opened %s, one of %zu captures in its directory; --run REGEX picks "
                                                  "another, such as that of %s",
                                                  run->name, found->captures, found->other_capture),
                                     (int64_t)found->captures - 1});
    if (found->other_runs)
        vec_push(&run->diagnostics,
                 (struct diagnostic){SEVERITY_NOTE, "other-runs",
                                     arena_printf(&run->arena, "opened %s; --run REGEX picks another run", run->name),
                                     (int64_t)found->other_runs});
}

static bool list_files(struct loading *loading, struct run *run, struct error *err)
{
    const struct load_request *request = loading->request;
    struct found *found = &loading->found;
    struct arena scratch = {0};
    struct filter runs;
    bool ok = filter_compile(&runs, request->run_pattern ? request->run_pattern : "", err);

    for (size_t i = 0; ok && i < request->path_count; i++)
        ok = find_files(request->paths[i], &runs, found, &scratch, loading->progress, err);
    for (size_t i = 0; i < found->files.all.count; i++)
        vec_push(&run->files, arena_printf(&run->arena, "%s", found->files.all.items[i].path));
    if (ok && request->path_count > 1)
        drop_copies(&found->files, &found->omissions);
    if (ok) {
        loading->groups = group_files(&found->files);
        run->name = request->path_count == 1 ? arena_printf(&run->arena, "%s", found->name)
                                             : arena_printf(&run->arena, "%zu files", found->files.all.count);
        tell_of_the_rest(found, run);
    }
    free(found->files.all.items);
    free(found->omissions.all.items);
    arena_free(&scratch);
    filter_free(&runs);
    return ok;
}

static struct run *load_once(const struct load_request *request, struct progress *progress, struct error *err)
{
    struct run *run = xcalloc(1, sizeof *run);
    struct loading loading = {.request = request, .progress = progress, .found.world_size = UNKNOWN};

    index_earlier_hosts(&loading);
    if (list_files(&loading, run, err))
        parallel_for(loading.groups.all.count, load_host, &loading);
    for (size_t i = 0; i < loading.groups.all.count; i++) {
        const struct host_files *files = &loading.groups.all.items[i];

        if (files->host)
            vec_push(&run->hosts, files->host);
        for (size_t j = 0; j < files->joined.count; j++)
            vec_push(&run->hosts, files->joined.items[j]);
        for (size_t j = 0; j < files->problems.count; j++)
            vec_push(&run->diagnostics,
                     (struct diagnostic){SEVERITY_ERROR, "unreadable",
                                         arena_printf(&run->arena, "%s", files->problems.items[j]), 1});
    }
    if (!run->hosts.count && loading.groups.all.count)
        error_set(err, ERROR_IO, "%s", loading.groups.all.items->problems.items[0]);
    file_groups_free(&loading.groups);
    idmap_free(&loading.earlier_hosts);
    run->is_reduced = loading.has_reduced;
    if (!run->hosts.count) {
        run_free(run);
        return NULL;
    }
    if (loading.found.has_directory && request->path_count == 1)
        drop_earlier_captures(run);
    check_ranks(run, loading.found.world_size, !loading.found.has_directory);
    arrange_hosts(run);
    return run;
}

static uint64_t fingerprint_of(const struct load_request *request, int64_t *modified, const struct progress *progress)
{
    uint64_t fingerprint = 0;
    struct filter runs;
    struct error ignored;

    filter_compile(&runs, request->run_pattern ? request->run_pattern : "", &ignored);
    for (size_t i = 0; i < request->path_count; i++)
        fingerprint = hash_mix(fingerprint, find_fingerprint(request->paths[i], &runs, modified, progress));
    filter_free(&runs);
    return fingerprint;
}

uint64_t survey_runs(const struct load_request *request, struct run_list *runs, struct arena *arena,
                     const struct progress *progress)
{
    for (size_t i = 0; runs && i < request->path_count; i++)
        find_runs(request->paths[i], runs, arena, progress);
    return fingerprint_of(request, &(int64_t){0}, progress);
}

/* Returns once the files of a directory have stopped growing. False if they had not been. */
static bool wait_for_writer(const struct load_request *request, struct progress *progress)
{
    uint64_t before = 0;
    int looks = 0;

    for (bool grows = true; grows && !is_cancelled(progress); looks++) {
        int64_t modified = 0;
        uint64_t now = fingerprint_of(request, &modified, progress);

        grows = now != before && llabs(time(NULL) - modified) <= FRESH_SECONDS;
        before = now;
        if (grows)
            usleep(WRITER_PAUSE_US);
    }
    return looks > 1;
}

struct run *run_load(const struct load_request *request, struct progress *progress, struct error *err)
{
    struct run *run = load_once(request, progress, err);

    if ((run && !run_why_incomplete(run)) || !wait_for_writer(request, progress))
        return run;
    run_free(run);
    *err = (struct error){0};
    progress->done = progress->total = 0;
    return load_once(request, progress, err);
}
