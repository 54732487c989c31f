#include "load/load.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "load/find.h"
#include "load/hlo_file.h"
#include "load/sniff.h"
#include "load/xplane.h"

/* Hosts that started further apart than this were not captured together. */
#define WIDEST_START_NS (INT64_C(3600) * 1000000000)

struct file {
    const char *path;
    struct host *host;
    struct error err;
};

struct loading {
    const struct load_request *request;
    struct progress *progress;
    VEC(struct file) files;
};

static bool read_host(struct host *host, const struct loading *loading, struct error *err)
{
    const struct load_request *request = loading->request;
    enum format format;
    bool opened = equals(host->path, DEMO_PATH)
                      ? source_open_bytes(&host->source, request->demo, request->demo_size, loading->progress, err)
                      : source_open(&host->source, host->path, loading->progress, err);

    host->name = file_stem(host->path, &host->arena);
    if (!opened || !sniff_format(&host->source, host->path, &format, err))
        return false;
    return format == FORMAT_HLO ? hlo_file_read(host, err) : xplane_read(host, loading->progress, err);
}

static void load_file(void *context, size_t i)
{
    const struct loading *loading = context;
    struct file *file = &loading->files.items[i];

    file->host = host_new(file->path);
    file->host->hints = loading->request->hints;
    if (!read_host(file->host, loading, &file->err)) {
        error_prefix(&file->err, equals(file->path, "-") ? "standard input" : file->path);
        host_free(file->host);
        file->host = NULL;
    }
}

/* A file that is named twice, as by `xpview logdir logdir/host.xplane.pb`, would double every figure. */
static void add_distinct_files(struct loading *loading, const struct found *found)
{
    struct intern seen = {0};

    for (size_t i = 0; i < found->files.count; i++) {
        const char *path = found->files.items[i];
        struct stat status;
        uint64_t identity[] = {0, hash_text(path)};

        if (stat(path, &status) == 0) {
            identity[0] = status.st_dev;
            identity[1] = status.st_ino;
        }
        if (intern_add(&seen, identity, sizeof identity) == loading->files.count)
            vec_push(&loading->files, (struct file){.path = path});
    }
    intern_free(&seen);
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
        add_distinct_files(loading, &found);
        run->name = request->path_count == 1 ? arena_printf(&run->arena, "%s", found.name)
                                             : arena_printf(&run->arena, "%zu files", loading->files.count);
    }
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
    run->span = NO_TIME;
    for (size_t i = 0; i < run->hosts.count; i++) {
        struct host *host = run->hosts.items[i];

        host->offset_ps = together && host->epoch_ns != UNKNOWN ? 1000 * (host->epoch_ns - first_ns) : 0;
        if (host->span.from_ps <= host->span.until_ps)
            run->span = range_union(run->span, range_shift(host->span, host->offset_ps));
    }
}

struct run *run_load(const struct load_request *request, struct progress *progress, struct error *err)
{
    struct run *run = xcalloc(1, sizeof *run);
    struct loading loading = {.request = request, .progress = progress};

    if (list_files(&loading, run, err))
        parallel_for(loading.files.count, load_file, &loading);
    for (size_t i = 0; i < loading.files.count; i++) {
        const struct file *file = &loading.files.items[i];

        if (file->host)
            vec_push(&run->hosts, file->host);
        else
            vec_push(&run->diagnostics, (struct diagnostic){SEVERITY_ERROR, "unreadable",
                                                            arena_printf(&run->arena, "%s", file->err.message), 1});
    }
    if (loading.files.count && !run->hosts.count)
        *err = loading.files.items[0].err;
    free(loading.files.items);
    if (!run->hosts.count) {
        run_free(run);
        return NULL;
    }
    rename_namesakes(run);
    align_hosts(run);
    return run;
}
