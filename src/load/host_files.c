#include "load/host_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "load/common/host_builder.h"
#include "load/hlo/dump_files.h"
#include "load/readers.h"

struct grouper {
    struct file_groups groups;
    struct intern seen, places; /* files; and directories with stems, in step with place_groups */
    VEC(size_t) place_groups;
    struct idmap wholes; /* from the hash of a whole to its group */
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

/* XProf's table of arguments stands for the table of events beside it, and a part of a dump for its module. */
static const char *path_meant(const char *path, struct arena *arena)
{
    const char *sibling =
        ends_with(path, ".metadata.SSTABLE")
            ? arena_printf(arena, "%.*sSSTABLE", (int)(strlen(path) - strlen("metadata.SSTABLE")), path)
            : NULL;

    return sibling && access(sibling, F_OK) == 0 ? sibling : dump_module_text(path, arena);
}

/* Whether it only repeats the file with its stem in another format, as a trace does its xplane. */
static bool is_view_of(const char *path, enum yield yields, const char *first)
{
    const struct reader *named = reader_by_name(path), *of_first = reader_by_name(first);

    if (yields == YIELDS_PROGRAMS || named == of_first)
        return false;
    return (of_first && of_first->rank == RANK_CAPTURE) ||
           (named && yields == YIELDS_EVENTS && named->rank != RANK_CAPTURE);
}

static void add_file(struct grouper *in, const char *path, enum yield yields)
{
    const char *stem = file_stem(path, &in->arena);
    bool is_saved = yields == YIELDS_RESULTS,
         has_no_host = is_saved && (!reader_by_name(path) || equals(stem, "ALL_HOSTS"));
    const char *place =
        arena_printf(&in->arena, "%.*s%s", (int)(base_name(path) - path), path, has_no_host ? "" : stem);
    uint32_t known = intern_add(&in->places, place, strlen(place));
    size_t group = known < in->place_groups.count             ? in->place_groups.items[known]
                   : has_no_host && in->groups.all.count == 1 ? 0
                                                              : in->groups.all.count;

    if (group < in->groups.all.count && is_view_of(path, yields, in->groups.all.items[group].paths.items[0]))
        return;
    group = is_saved ? group : in->groups.all.count;
    if (known == in->place_groups.count)
        vec_push(&in->place_groups, group);
    if (group == in->groups.all.count)
        vec_push(&in->groups.all, (struct host_files){0});

    struct host_files *files = &in->groups.all.items[group];

    vec_push(&files->paths, arena_text(&files->arena, path, strlen(path)));
}

static void add_part(struct grouper *in, const struct found_file *file)
{
    uint64_t whole =
        hash_mix(hash_text(file->whole), hash_bytes(file->path, (size_t)(base_name(file->path) - file->path)));

    if (idmap_get(&in->wholes, whole) == NONE) {
        size_t group = in->groups.all.count;

        add_file(in, file->path, YIELDS_EVENTS);
        if (group == in->groups.all.count)
            return;
        idmap_put(&in->wholes, whole, (uint32_t)group);
    }

    struct host_files *files = &in->groups.all.items[idmap_get(&in->wholes, whole)];

    vec_push(&files->parts, arena_text(&files->arena, file->path, strlen(file->path)));
}

/* Results come after the events that they join, and JSON after the protobuf that it was made from. */
enum turn { TURN_CAPTURES, TURN_OTHERS, TURN_PROTO_RESULTS, TURN_JSON_RESULTS, TURN_COUNT };

static enum turn turn_of(const struct reader *reader)
{
    if (reader && reader->yields == YIELDS_RESULTS)
        return reader->trusts_names ? TURN_PROTO_RESULTS : TURN_JSON_RESULTS;
    return reader && reader->rank == RANK_CAPTURE ? TURN_CAPTURES : TURN_OTHERS;
}

struct file_groups group_files(const struct found_files *files)
{
    struct grouper in = {0};

    for (enum turn turn = 0; turn < TURN_COUNT; turn++) {
        for (size_t i = 0; i < files->all.count; i++) {
            const struct found_file *file = &files->all.items[i];
            const char *path = path_meant(file->path, &in.arena);

            if (turn_of(file->reader) != turn || !is_new(&in, path))
                continue;
            if (file->whole && file->kind == RANK_EVENTS)
                add_part(&in, file);
            else
                add_file(&in, path, file->reader ? file->reader->yields : YIELDS_EVENTS);
        }
    }
    free(in.place_groups.items);
    idmap_free(&in.wholes);
    intern_free(&in.seen);
    intern_free(&in.places);
    arena_free(&in.arena);
    return in.groups;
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

static void note_problem(struct host_files *files, const char *path, const char *cause)
{
    vec_push(&files->problems,
             arena_printf(&files->arena, "%s: %s", equals(path, "-") ? "standard input" : path, cause));
}

/* The host keeps the file open. */
static bool read_events(const struct reader *reader, struct reading *in, struct error *err)
{
    struct host *host = in->host;

    if (in->has_events || source_is_open(&host->source))
        return error_set(err, ERROR_IO, "it holds events, but is named as a result of %s", base_name(host->path));
    if (!source_share(&host->source, in->source, err))
        return false;
    in->source = &host->source;
    in->has_events = reader->read(in, err) && host_check_limits(host, err);
    for (size_t i = 0; i < in->further.count; i++)
        in->has_events =
            in->has_events && host_check_limits(in->further.items[i], err) &&
            (source_is_open(&in->further.items[i]->source) || error_set(err, ERROR_IO, "%s", strerror(EMFILE)));
    /* These causes come before any that the reader gave. */
    if (!source_settle(&host->source, err))
        in->has_events = false;
    if (!source_is_intact(&host->source))
        in->has_events = error_set(err, ERROR_IO, "it was cut or overwritten while it was being read");
    return in->has_events;
}

static bool open_file(struct source *source, const struct host_files *files, const char *path,
                      const struct load_request *request, struct progress *progress, struct error *err)
{
    if (equals(path, DEMO_PATH))
        return source_open_bytes(source, request->demo, request->demo_size, progress, err);
    if (files->parts.count > 1 && path == files->paths.items[0])
        return source_open_joined(source, files->parts.items, files->parts.count, progress, err);
    return source_open_streaming(source, path, request->is_viewed, progress, err);
}

static void take_further(struct host_files *files, struct reading *in, bool ok)
{
    for (size_t i = 0; i < in->further.count; i++) {
        if (ok) {
            host_finish(in->further.items[i]);
            vec_push(&files->joined, in->further.items[i]);
        } else {
            host_free(in->further.items[i]);
        }
    }
    free(in->further.items);
    memset(&in->further, 0, sizeof in->further);
}

static void read_joined(struct host_files *files, const struct reader *reader, const struct reading *first,
                        const struct load_request *request)
{
    struct error err;

    for (uint64_t start = first->next_start; start;) {
        struct reading in = *first;

        in.host = start_host(in.path, request);
        in.host->name = arena_printf(&in.host->arena, "%s (%zu)", in.host->name, files->joined.count + 2);
        in.start = start;
        in.next_start = 0;
        in.has_events = false;
        if (!read_events(reader, &in, &err)) {
            note_problem(files, in.path,
                         arena_printf(&files->arena,
                                      "the rest is left out, from the JSON joined at byte %" PRIu64 ": %s", start,
                                      err.message));
            take_further(files, &in, false);
            host_free(in.host);
            return;
        }
        host_finish(in.host);
        vec_push(&files->joined, in.host);
        take_further(files, &in, true);
        start = in.next_start;
    }
}

static bool read_source(const struct reader *reader, struct reading *in, struct host_files *files,
                        const struct load_request *request, struct error *err)
{
    struct source *source = in->source;
    bool ok = reader->yields == YIELDS_EVENTS ? read_events(reader, in, err) : reader->read(in, err);

    in->source = source;
    take_further(files, in, ok);
    if (ok)
        read_joined(files, reader, in, request);
    in->next_start = 0;
    return ok;
}

/* Damage shows only after the bytes that it spoils have been read, so this starts afresh. */
static bool read_sound_part(struct reading *in, struct host_files *files, const struct load_request *request)
{
    struct error ignored;
    const struct reader *reader = source_salvage(in->source) ? reader_of_source(in->source, in->path, &ignored) : NULL;

    if (!reader || reader->yields != YIELDS_EVENTS)
        return false;
    host_free(in->host);
    in->host = start_host(in->path, request);
    host_diagnose(in->host, SEVERITY_WARNING, "damaged", 1,
                  arena_printf(&in->host->arena,
                               "the compressed data of %s is damaged; only the %s before that are read",
                               base_name(in->path), format_bytes((int64_t)in->source->size).text));
    return read_source(reader, in, files, request, &ignored);
}

static bool read_file(struct reading *in, struct host_files *files, const char *path,
                      const struct load_request *request, struct error *err)
{
    struct source source;
    bool is_open = open_file(&source, files, path, request, in->progress, err);
    const struct reader *reader = is_open ? reader_of_source(&source, path, err) : NULL;

    in->path = path;
    in->source = &source;

    bool ok = (reader && read_source(reader, in, files, request, err)) ||
              (is_open && !files->host && read_sound_part(in, files, request));

    /* A directory may have more files than a process may hold open. */
    source_close(&source);
    in->source = NULL;
    return ok;
}

void host_files_read(struct host_files *files, const struct load_request *request, struct progress *progress)
{
    struct reading in = {0};
    struct error err;

    for (size_t i = 0; i < files->paths.count; i++) {
        const char *path = files->paths.items[i];

        if (!files->host)
            in = (struct reading){.host = start_host(path, request), .progress = progress};
        if (read_file(&in, files, path, request, &err)) {
            files->host = in.host;
            continue;
        }
        note_problem(files, path, err.message);
        if (!files->host)
            host_free(in.host);
    }
    if (files->host && in.finish)
        in.finish(&in);
    if (files->host)
        host_finish(files->host);
}

void file_groups_free(struct file_groups *groups)
{
    for (size_t i = 0; i < groups->all.count; i++) {
        free(groups->all.items[i].paths.items);
        free(groups->all.items[i].parts.items);
        free(groups->all.items[i].joined.items);
        free(groups->all.items[i].problems.items);
        arena_free(&groups->all.items[i].arena);
    }
    free(groups->all.items);
}
