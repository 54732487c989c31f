#include "load/host_files.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/text.h"
#include "load/chrome/chrome.h"
#include "load/hlo/hlo_file.h"
#include "load/saved/saved.h"
#include "load/sniff.h"
#include "load/summary/summary_file.h"
#include "load/views/tfprof.h"
#include "load/views/trace_proto.h"
#include "load/xplane/xplane.h"

struct grouper {
    struct file_groups groups;
    struct intern seen, places; /* files; and directories with stems, in step with place_groups */
    VEC(size_t) place_groups;
    struct arena arena;
};

/* A file that is named twice, as by `xpview logdir logdir/host.xplane.pb`, would double every figure. */
static bool is_new(struct grouper *in, const char *path)
{
    uint64_t identity[] = {0, hash_text(path)};
    size_t before = in->seen.all.count;
    struct stat status;

    if (stat(path, &status) == 0) {
        identity[0] = status.st_dev;
        identity[1] = status.st_ino;
    }
    return intern_add(&in->seen, identity, sizeof identity) == before;
}

/* XProf's table of arguments stands for the table of events beside it. */
static const char *path_meant(const char *path, struct arena *arena)
{
    const char *sibling =
        ends_with(path, ".metadata.SSTABLE")
            ? arena_printf(arena, "%.*sSSTABLE", (int)(strlen(path) - strlen("metadata.SSTABLE")), path)
            : NULL;

    return sibling && access(sibling, F_OK) == 0 ? sibling : path;
}

static void add_file(struct grouper *in, const char *path, enum format format)
{
    const char *stem = file_stem(path, &in->arena);
    bool is_saved = format >= FORMAT_SAVED_JSON,
         has_no_host = is_saved && (!format_by_name(path) || equals(stem, "ALL_HOSTS"));
    const char *place =
        arena_printf(&in->arena, "%.*s%s", (int)(base_name(path) - path), path, has_no_host ? "" : stem);
    uint32_t known = intern_add(&in->places, place, strlen(place));
    size_t group = known < in->place_groups.count             ? in->place_groups.items[known]
                   : has_no_host && in->groups.all.count == 1 ? 0
                                                              : in->groups.all.count;

    /* A trace beside its xplane holds the same events, or only the first million of them. */
    if (group < in->groups.all.count && format_by_name(path) != FORMAT_XPLANE && format != FORMAT_HLO &&
        (format_by_name(in->groups.all.items[group].paths.items[0]) == FORMAT_XPLANE ||
         (!is_saved && format_by_name(path))))
        return;
    group = is_saved ? group : in->groups.all.count;
    if (known == in->place_groups.count)
        vec_push(&in->place_groups, group);
    if (group == in->groups.all.count)
        vec_push(&in->groups.all, (struct host_files){0});

    struct host_files *files = &in->groups.all.items[group];

    vec_push(&files->paths, arena_text(&files->arena, path, strlen(path)));
}

struct file_groups group_files(const char *const *paths, size_t count)
{
    struct grouper in = {0};
    enum format *formats = xcalloc(count, sizeof *formats);

    for (size_t i = 0; i < count; i++) {
        struct stat status;

        /* A pipe can be read only once. */
        formats[i] = count > 1 && stat(paths[i], &status) == 0 && S_ISREG(status.st_mode)
                         ? format_in_directory(paths[i])
                         : format_by_name(paths[i]);
    }
    for (int turn = 0; turn < 4; turn++) {
        for (size_t i = 0; i < count; i++) {
            const char *path = path_meant(paths[i], &in.arena);
            int own_turn = formats[i] == FORMAT_XPLANE       ? 0
                           : formats[i] < FORMAT_SAVED_JSON  ? 1
                           : formats[i] == FORMAT_SAVED_JSON ? 3
                                                             : 2;

            if (own_turn == turn && is_new(&in, path))
                add_file(&in, path, formats[i]);
        }
    }
    free(formats);
    free(in.place_groups.items);
    intern_free(&in.seen);
    intern_free(&in.places);
    arena_free(&in.arena);
    return in.groups;
}

static bool read_summary(struct host *host, struct error *err)
{
    struct arena scratch = {0};
    struct wire whole = source_whole(&host->source, &scratch);
    bool ok = summary_read(host, whole.at, whole.bad ? 0 : (size_t)(whole.end - whole.at), err);

    source_close(&host->source);
    arena_free(&scratch);
    return ok;
}

static bool read_events(struct host *host, enum format format, struct progress *progress, struct error *err)
{
    switch (format) {
    case FORMAT_XPLANE:
        return xplane_read(host, false, progress, err);
    case FORMAT_CHROME:
        return chrome_read(host, progress, err);
    case FORMAT_SUMMARY:
        return read_summary(host, err);
    case FORMAT_TRACE:
        return trace_file_read(host, progress, err);
    case FORMAT_TRACE_TABLE:
        return trace_table_read(host, progress, err);
    default:
        return tfprof_read(host, progress, err);
    }
}

static bool is_within_limits(const struct host *host, struct error *err)
{
    for (size_t i = 0; i < host->tracks.count; i++)
        if (!limit_check(LIMIT_ROWS, host->tracks.items[i].shown_lanes, err))
            return false;
    return limit_check(LIMIT_TRACKS, MAX(host->tracks.count, host->processes.count), err) &&
           limit_check(LIMIT_NAMES, host->labels.count, err);
}

static bool read_file(struct saved_reader *saved, const char *path, const struct load_request *request,
                      struct progress *progress, struct error *err)
{
    struct host *host = saved->host;
    struct source source;
    enum format format = FORMAT_NONE;
    bool ok = (equals(path, DEMO_PATH) ? source_open_bytes(&source, request->demo, request->demo_size, progress, err)
                                       : source_open(&source, path, progress, err)) &&
              sniff_format(&source, path, &format, err);

    if (ok && format < FORMAT_HLO && host->source.fd < 0 && !host->saved.hardware && !saved->has_events) {
        host->source = source;
        ok = read_events(host, format, progress, err) && is_within_limits(host, err);
        if (host->source.fd >= 0 && !source_is_intact(&host->source))
            ok = error_set(err, ERROR_IO, "it was cut or overwritten while it was being read");
        return saved->has_events = ok;
    }
    if (ok && format >= FORMAT_HLO)
        ok = format == FORMAT_HLO ? hlo_file_read(host, &source, err) : saved_read(saved, &source, format, err);
    saved->has_results |= ok && format > FORMAT_HLO;
    /* A directory may have more of these than a process may hold open. */
    source_close(&source);
    return ok;
}

static struct host *start_host(const char *path, const struct load_request *request)
{
    struct host *host = host_new(path);

    host->hints = request->hints;
    host->needs = request->needs;
    host->is_copied = request->copies;
    host->name = file_stem(host->path, &host->arena);
    return host;
}

void host_files_read(struct host_files *files, const struct load_request *request, struct progress *progress)
{
    struct saved_reader saved = {0};
    struct error err;

    for (size_t i = 0; i < files->paths.count; i++) {
        const char *path = files->paths.items[i];

        saved.host = files->host ? files->host : start_host(path, request);
        if (read_file(&saved, path, request, progress, &err)) {
            files->host = saved.host;
            continue;
        }
        vec_push(&files->problems,
                 arena_printf(&files->arena, "%s: %s", equals(path, "-") ? "standard input" : path, err.message));
        if (!files->host)
            host_free(saved.host);
    }
    if (files->host && saved.has_results)
        saved_finish(&saved);
    if (files->host)
        host_finish(files->host);
}

void file_groups_free(struct file_groups *groups)
{
    for (size_t i = 0; i < groups->all.count; i++) {
        free(groups->all.items[i].paths.items);
        free(groups->all.items[i].problems.items);
        arena_free(&groups->all.items[i].arena);
    }
    free(groups->all.items);
}
