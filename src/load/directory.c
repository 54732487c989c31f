#include "load/directory.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "load/copies.h"
#include "load/hlo/dump_files.h"
#include "load/memory/formats.h"
#include "load/nsys/formats.h"
#include "load/readers.h"
#include "model/export_mark.h"

enum { WIDEST_REPORTING_SECONDS = 300 };

static const char *extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot ? dot + 1 : "";
}

static bool sounds_like_profile(const char *name)
{
    return (strcasestr(name, ".xplane") || strcasestr(name, "trace.json") || strstr(name, ".pickle.")) &&
           !is_one_of(extension_of(name), "md5 sha1 sha256 sha512 crc txt log md csv png html py sh lock");
}

/* XLA writes a continuous capture as NAME.tmp.PID_TIME. */
static bool is_unfinished(const char *name)
{
    return is_one_of(extension_of(name), "tmp part partial crdownload download gstmp incomplete") ||
           strstr(name, ".tmp.");
}

/* A file that no reader takes may still be a profile. */
static void look_twice(struct directory *directory, const char *path)
{
    const char *name = base_name(path);

    if (sounds_like_profile(name))
        omit(&directory->omissions, path, is_unfinished(name) ? OMITTED_UNFINISHED : OMITTED_ODD_NAME);
    else if (may_have_reader(name) && access(path, R_OK) != 0)
        omit(&directory->omissions, path, OMITTED_CLOSED_ASIDE);
}

static void take_entry(struct directory *directory, const char *parent, const struct dirent *entry, struct paths *below,
                       struct arena *arena)
{
    const char *name = entry->d_name;

    if (name[0] == '.' || (entry->d_type == DT_REG && !may_have_reader(name) && !sounds_like_profile(name)))
        return;

    struct found_file file = {.path = arena_printf(arena, "%s%s%s", parent, ends_with(parent, "/") ? "" : "/", name)};

    if (entry->d_type == DT_DIR || (stat(file.path, &file.status) == 0 && S_ISDIR(file.status.st_mode))) {
        vec_push(&below->all, file.path);
        return;
    }
    identify_file(&file);
    if (file.kind)
        vec_push(&directory->files.all, file);
    else
        look_twice(directory, file.path);
}

static int best_first(const void *left, const void *right)
{
    const struct found_file *a = left, *b = right;

    if (a->kind != b->kind)
        return COMPARE(b->kind, a->kind);
    return a->status.st_mtime != b->status.st_mtime ? COMPARE(b->status.st_mtime, a->status.st_mtime)
                                                    : strverscmp(a->path, b->path);
}

static bool is_export(const struct found_file *file)
{
    return S_ISREG(file->status.st_mode) && file_is_export(file->path);
}

/* An export must give a directory neither its kind nor its time. Those further down the list can do neither. */
static void drop_leading_exports(struct directory *directory)
{
    struct found_files *files = &directory->files;
    size_t exports = 0;

    while (exports < files->all.count && is_export(&files->all.items[exports]))
        exports++;
    directory->has_only_exports = exports == files->all.count;
    if (directory->has_only_exports)
        return;
    for (size_t i = 0; i < exports; i++)
        omit(&directory->omissions, files->all.items[i].path, OMITTED_EXPORT);
    files->all.items += exports;
    files->all.count -= exports;
}

/* Saved results add to events that are not an xplane's. */
static bool is_wanted(const struct directory *directory, const struct found_file *file)
{
    return file->kind == directory->kind || (directory->kind == RANK_EVENTS && file->kind == RANK_RESULTS);
}

static void describe(struct directory *directory)
{
    struct found_files wanted = directory->files;

    directory->kind = wanted.all.count ? wanted.all.items->kind : RANK_NONE;
    while (wanted.all.count && !is_wanted(directory, vec_last(&wanted.all)))
        wanted.all.count--;
    directory->entry = describe_files(directory->entry.path, &wanted);
}

static bool take_entries(struct directory *directory, const char *path, struct paths *below, struct arena *arena)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, versionsort);

    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        take_entry(directory, path, entries[i], below, arena);
        free(entries[i]);
    }
    free(entries);
    return true;
}

/* As "rank3" or "worker_03". */
static bool is_of_one_rank(const char *path)
{
    const char *name = base_name(path), *number = name + strcspn(name, "0123456789");
    size_t word = strcspn(name, "_-0123456789");

    return *number && !number[strspn(number, "0123456789")] && name + word + 1 >= number &&
           ((word == 4 && strncasecmp(name, "rank", word) == 0) ||
            (word == 6 && strncasecmp(name, "worker", word) == 0));
}

bool directory_list(struct directory *directory, const char *path, struct paths *below, struct arena *arena)
{
    struct paths inner = {0};

    *directory = (struct directory){.entry.path = path};
    if (!take_entries(directory, path, &inner, arena))
        return false;
    for (size_t i = 0; i < inner.all.count; i++) {
        if (!is_of_one_rank(inner.all.items[i]))
            vec_push(&below->all, inner.all.items[i]);
        else if (!take_entries(directory, inner.all.items[i], below, arena))
            omit(&directory->omissions, inner.all.items[i], OMITTED_CLOSED);
    }
    free(inner.all.items);
    arena_adopt(arena, directory->files.all.items);
    vec_sort(&directory->files.all, best_first);
    drop_leading_exports(directory);
    arena_adopt(arena, directory->omissions.all.items);
    describe(directory);
    return true;
}

static bool share_a_host(const struct directory *a, const struct directory *b)
{
    struct intern hosts = {0};
    bool is_shared = false;

    for (size_t i = 0; i < a->files.all.count && a->files.all.items[i].kind == a->kind; i++) {
        const char *host = file_stem(a->files.all.items[i].path, &hosts.arena);

        intern_add(&hosts, host, strlen(host));
    }
    for (size_t i = 0; !is_shared && i < b->files.all.count && b->files.all.items[i].kind == b->kind; i++) {
        const char *host = file_stem(b->files.all.items[i].path, &hosts.arena);

        is_shared = intern_find(&hosts, host, strlen(host)) != NONE;
    }
    intern_free(&hosts);
    return is_shared;
}

bool directory_absorb(struct directory *directory, const struct directory *other, struct arena *arena)
{
    struct directory both = {.entry.path = directory->entry.path};
    const struct directory *const each[] = {directory, other};

    if (directory->kind != RANK_CAPTURE || other->kind != RANK_CAPTURE || directory->has_only_exports ||
        other->has_only_exports || share_a_host(directory, other))
        return false;
    for (size_t n = 0; n < COUNT(each); n++) {
        for (size_t i = 0; i < each[n]->files.all.count; i++)
            vec_push(&both.files.all, each[n]->files.all.items[i]);
        omissions_add(&both.omissions, &each[n]->omissions);
    }
    arena_adopt(arena, both.files.all.items);
    arena_adopt(arena, both.omissions.all.items);
    vec_sort(&both.files.all, best_first);
    describe(&both);
    *directory = both;
    return true;
}

static int by_stage(const void *left, const void *right)
{
    const struct found_file *a = left, *b = right;
    int order = COMPARE(dump_stage_of(b->path), dump_stage_of(a->path));

    return order ? order : strverscmp(b->path, a->path);
}

/* A dump has each module at several stages, and may have it as text and as a proto. */
static void keep_last_stages(struct found_files *files)
{
    struct intern modules = {0};
    size_t kept = 0;

    vec_sort(&files->all, by_stage);
    for (size_t i = 0; i < files->all.count; i++) {
        size_t length = dump_module_length(files->all.items[i].path), known = modules.all.count;

        if (!length || intern_add(&modules, files->all.items[i].path, length) == known)
            files->all.items[kept++] = files->all.items[i];
    }
    files->all.count = kept;
    intern_free(&modules);
}

/* The nodes of a job finish their reports at about one time, so one that is much older than another is an earlier
 * job's. */
static bool is_of_exported_job(const struct directory *directory, const struct found_file *report)
{
    bool has_export = false;

    for (size_t i = 0; i < directory->files.all.count; i++) {
        const struct found_file *file = &directory->files.all.items[i];

        if (file->reader == &nsys_report_format &&
            file->status.st_mtime - report->status.st_mtime > WIDEST_REPORTING_SECONDS)
            return false;
        has_export |= file->reader == &nsys_format;
    }
    return has_export;
}

struct captures directory_captures(const struct directory *directory, struct omissions *omissions, struct arena *arena)
{
    struct found_files wanted = {0};
    struct intern stems = {0};

    /* JAX saves this view of the whole run for Perfetto. */
    intern_add(&stems, "perfetto_trace", strlen("perfetto_trace"));
    for (size_t i = 0; i < directory->files.all.count; i++) {
        const struct found_file *file = &directory->files.all.items[i];
        const char *stem = file_stem(file->path, &stems.arena);

        if (!directory->has_only_exports && is_export(file)) {
            omit(omissions, file->path, OMITTED_EXPORT);
        } else if (is_wanted(directory, file)) {
            intern_add(&stems, stem, strlen(stem));
            vec_push(&wanted.all, *file);
        } else if (file->kind == RANK_EVENTS && intern_find(&stems, stem, strlen(stem)) == NONE) {
            omit(omissions, file->path, OMITTED_OTHER_KIND);
        } else if (file->reader == &nsys_report_format && intern_find(&stems, stem, strlen(stem)) == NONE) {
            omit(omissions, file->path,
                 is_of_exported_job(directory, file) ? OMITTED_PEER_NOT_EXPORTED : OMITTED_NOT_EXPORTED);
        } else if (file->reader == &torch_snapshot_format || file->reader == &pprof_format) {
            omit(omissions, file->path, OMITTED_MEMORY);
        }
    }
    if (directory->kind == RANK_PROGRAMS)
        keep_last_stages(&wanted);
    drop_copies(&wanted, omissions);

    struct captures captures = split_captures(&wanted, omissions, arena);

    intern_free(&stems);
    free(wanted.all.items);
    return captures;
}
