#include "load/find.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "load/readers.h"

struct found_file {
    const char *path;
    enum rank rank;
    struct stat status;
};

struct candidate {
    struct run_entry entry;
    VEC(struct found_file) files;
    enum rank rank;
};

struct search {
    struct filter *runs;
    struct arena *arena;
    const struct progress *progress;
    VEC(const char *) queue;
    struct idmap visited; /* symbolic links may lead in a circle */
    VEC(struct candidate) matched;
    size_t runs_seen;
};

static bool is_named_by_time(const char *directory)
{
    return fnmatch("2[0-9][0-9][0-9]_[01][0-9]_[0-3][0-9]_[0-2][0-9]_*", base_name(directory), 0) == 0;
}

/* Copying a log directory resets its times, so the time in a run's name counts first. */
static bool is_better(const struct candidate *a, const struct candidate *b)
{
    const char *first = a->entry.path, *second = b->entry.path;

    if (MIN(a->rank, RANK_RESULTS) != MIN(b->rank, RANK_RESULTS))
        return a->rank > b->rank;
    if (is_named_by_time(first) && is_named_by_time(second) && !equals(base_name(first), base_name(second)))
        return strcmp(base_name(first), base_name(second)) > 0;
    return a->entry.modified != b->entry.modified ? a->entry.modified > b->entry.modified
                                                  : strverscmp(first, second) > 0;
}

static bool is_copy_of_plain_file(const char *path, struct arena *arena)
{
    size_t plain = length_less_compression(path);

    return path[plain] && access(arena_text(arena, path, plain), F_OK) == 0;
}

static void visit_entry(struct search *search, struct candidate *run, const struct dirent *entry)
{
    if (entry->d_name[0] == '.' || (entry->d_type == DT_REG && !may_have_reader(entry->d_name)))
        return;

    struct found_file file = {.path = arena_printf(search->arena, "%s%s%s", run->entry.path,
                                                   ends_with(run->entry.path, "/") ? "" : "/", entry->d_name)};

    if (stat(file.path, &file.status) == 0 && S_ISDIR(file.status.st_mode)) {
        vec_push(&search->queue, file.path);
        return;
    }

    const struct reader *reader =
        S_ISREG(file.status.st_mode) ? reader_in_directory(file.path) : reader_by_name(file.path);

    file.rank = reader ? reader->rank : RANK_NONE;
    if (file.rank && !is_copy_of_plain_file(file.path, search->arena)) {
        run->rank = MAX(run->rank, file.rank);
        vec_push(&run->files, file);
    }
}

static void count_file(struct run_entry *entry, const struct stat *status)
{
    entry->modified = MAX(entry->modified, status->st_mtime);
    entry->bytes += status->st_size;
    entry->fingerprint = hash_mix(
        hash_mix(hash_mix(entry->fingerprint + status->st_ino, (uint64_t)status->st_size), (uint64_t)status->st_mtime),
        (uint64_t)status->st_mtim.tv_nsec);
}

static void keep_best_files(struct candidate *run, struct arena *arena)
{
    struct intern stems = {0};
    size_t kept = 0;

    for (struct found_file *file = run->files.items; file && file < run->files.items + run->files.count; file++) {
        if (file->rank != run->rank && !(run->rank == RANK_EVENTS && file->rank == RANK_RESULTS))
            continue;

        const char *stem = file->rank == run->rank && reader_by_name(file->path) ? file_stem(file->path, arena)
                           : file->rank == RANK_EVENTS                           ? file->path
                                                                                 : NULL;

        if (stem)
            intern_add(&stems, stem, strlen(stem));
        count_file(&run->entry, &file->status);
        run->files.items[kept++] = *file;
    }
    run->files.count = kept;
    run->entry.hosts = MAX(stems.all.count, 1);
    intern_free(&stems);
}

static bool visit(struct search *search, const char *directory)
{
    struct candidate run = {.entry.path = directory};
    struct dirent **entries;
    struct stat status;

    if (stat(directory, &status) != 0)
        return false;

    uint64_t identity = hash_mix(hash_mix(1, status.st_dev), status.st_ino);

    if (idmap_get(&search->visited, identity) != NONE)
        return true;
    idmap_put(&search->visited, identity, 0);

    int count = scandir(directory, &entries, NULL, versionsort);

    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        visit_entry(search, &run, entries[i]);
        free(entries[i]);
    }
    free(entries);
    arena_adopt(search->arena, run.files.items);
    keep_best_files(&run, search->arena);
    search->runs_seen += run.rank != RANK_NONE;
    if (run.rank && filter_matches(search->runs, directory))
        vec_push(&search->matched, run);
    return true;
}

/* Not a sort, since two runs that are both named by their times compare otherwise than either does with a third. */
static void put_best_first(struct candidate *runs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (is_better(&runs[i], runs)) {
            struct candidate best = runs[i];

            runs[i] = *runs;
            *runs = best;
        }
    }
}

static bool search_below(struct search *search, const char *path)
{
    bool readable = visit(search, path);
    /* A directory that is a run itself is the one that the user means. */
    bool is_run = search->matched.count && search->matched.items->rank == RANK_CAPTURE;

    for (size_t i = 0; !is_run && i < search->queue.count && !is_cancelled(search->progress); i++)
        visit(search, search->queue.items[i]);
    put_best_first(search->matched.items, search->matched.count);
    arena_adopt(search->arena, search->matched.items);
    free(search->queue.items);
    idmap_free(&search->visited);
    return readable;
}

bool find_files(const char *path, struct filter *runs, struct found *found, struct arena *arena,
                const struct progress *progress, struct error *err)
{
    struct search search = {.runs = runs, .arena = arena, .progress = progress};
    struct stat status;

    if (strstr(path, "://") && stat(path, &status) != 0)
        return error_set(err, ERROR_IO,
                         "%s: xpview opens no URLs; pipe the file, as in: gcloud storage cat URL | xpview -", path);
    if (equals(path, "-") || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        vec_push(&found->files, path);
        found->name = path;
        return true;
    }
    if (!search_below(&search, path))
        return error_set(err, ERROR_IO, "%s: %s", path, strerror(errno));
    if (!search.matched.count && search.runs_seen)
        return error_set(err, ERROR_IO, "%s: --run matches none of its %zu runs", path, search.runs_seen);
    if (!search.matched.count)
        return error_set(err, ERROR_IO, "%s: no profile here or below; to look around, try xpview --demo", path);
    for (size_t i = 0; i < search.matched.items->files.count; i++)
        vec_push(&found->files, search.matched.items->files.items[i].path);
    found->name = search.matched.items->entry.path;
    found->other_runs += search.runs_seen - 1;
    return true;
}

void find_runs(const char *path, struct filter *runs, struct run_list *list, struct arena *arena,
               const struct progress *progress)
{
    struct search search = {.runs = runs, .arena = arena, .progress = progress};
    struct stat status;

    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        vec_push(&list->all, (struct run_entry){.path = path, .hosts = 1});
        count_file(vec_last(&list->all), &status);
        return;
    }
    search_below(&search, path);
    for (size_t i = 0; i < search.matched.count; i++) {
        put_best_first(search.matched.items + i, search.matched.count - i);
        vec_push(&list->all, search.matched.items[i].entry);
    }
}
