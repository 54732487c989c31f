#include "load/tree.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <time.h>

#include "base/text.h"

enum { WIDEST_SAVING_SECONDS = 5 };

struct search {
    struct tree *tree;
    struct arena *arena;
    struct paths queue;
    struct idmap visited; /* symbolic links may lead in a circle */
};

static bool is_named_by_time(const char *directory)
{
    return fnmatch("2[0-9][0-9][0-9]_[01][0-9]_[0-3][0-9]_[0-2][0-9]_*", base_name(directory), 0) == 0;
}

static bool is_of_start_up(const char *directory)
{
    return is_one_of(base_name(directory), "capture_traces graph_capture_profile");
}

/* Any capture comes before an export, and before the traces that vLLM and SGLang take of their start-up. */
static int standing_of(const struct directory *directory)
{
    if (directory->has_only_exports)
        return 0;
    return directory->kind < RANK_RESULTS || is_of_start_up(directory->entry.path) ? 1 : 2;
}

static int by_time_of_files(const void *left, const void *right)
{
    const struct directory *a = left, *b = right;

    if (standing_of(a) != standing_of(b))
        return COMPARE(standing_of(b), standing_of(a));
    return a->entry.modified != b->entry.modified ? COMPARE(b->entry.modified, a->entry.modified)
                                                  : strverscmp(b->entry.path, a->entry.path);
}

static int by_time_in_name(const void *left, const void *right)
{
    const struct directory *a = left, *b = right;
    int order = strcmp(base_name(b->entry.path), base_name(a->entry.path));

    return order && standing_of(a) == standing_of(b) ? order : by_time_of_files(a, b);
}

/* Copying a log directory resets its times, so the runs that are named by theirs share out their places by name. */
static void put_newest_first(struct tree *tree)
{
    VEC(struct directory) named = {0};

    vec_sort(&tree->directories, by_time_of_files);
    for (size_t i = 0; i < tree->directories.count; i++)
        if (is_named_by_time(tree->directories.items[i].entry.path))
            vec_push(&named, tree->directories.items[i]);
    vec_sort(&named, by_time_in_name);
    for (size_t i = 0, next = 0; next < named.count; i++)
        if (is_named_by_time(tree->directories.items[i].entry.path))
            tree->directories.items[i] = named.items[next++];
    free(named.items);
}

static int64_t time_in_name(const char *path)
{
    struct tm parts = {0};
    const char *end = strptime(base_name(path), "%Y_%m_%d_%H_%M_%S", &parts);

    return end && !*end ? timegm(&parts) : UNKNOWN;
}

bool were_saved_at_once(const char *path, const char *other)
{
    int64_t time = time_in_name(path), other_time = time_in_name(other);

    return time != UNKNOWN && other_time != UNKNOWN && llabs(time - other_time) <= WIDEST_SAVING_SECONDS;
}

static bool were_saved_together(const char *later, const char *earlier)
{
    size_t parent = (size_t)(base_name(later) - later);

    return were_saved_at_once(later, earlier) && base_name(earlier) == earlier + parent &&
           strncmp(later, earlier, parent) == 0;
}

/* Each host of a job names the run's directory after the second in which it saves its own file. */
static void join_peers(struct tree *tree, struct arena *arena)
{
    struct directory *all = tree->directories.items;
    size_t kept = 0;

    for (size_t i = 0, next; i < tree->directories.count; i = next) {
        struct directory joined = all[i];

        for (next = i + 1; next < tree->directories.count; next++)
            if (!were_saved_together(all[i].entry.path, all[next].entry.path) ||
                !directory_absorb(&joined, &all[next], arena))
                break;
        if (next > i + 1)
            joined.entry.path = arena_printf(arena, "%s+", all[next - 1].entry.path);
        all[kept++] = joined;
    }
    tree->directories.count = kept;
}

/* Beside a trace, the captures of its graphs are part of its run. */
static void drop_start_up(struct paths *queue, size_t first)
{
    size_t kept = first;

    for (size_t i = first; i < queue->all.count; i++)
        if (!is_of_start_up(queue->all.items[i]))
            queue->all.items[kept++] = queue->all.items[i];
    queue->all.count = kept;
}

static bool visit(struct search *search, const char *path)
{
    struct directory directory;
    struct stat status;

    if (stat(path, &status) != 0)
        return false;

    uint64_t identity = hash_mix(hash_mix(1, status.st_dev), status.st_ino);

    if (idmap_get(&search->visited, identity) != NONE)
        return true;
    idmap_put(&search->visited, identity, 0);

    size_t queued = search->queue.all.count;

    if (!directory_list(&directory, path, &search->queue, search->arena))
        return false;
    if (directory.kind == RANK_EVENTS && !directory.has_only_exports)
        drop_start_up(&search->queue, queued);
    if (directory.kind)
        vec_push(&search->tree->directories, directory);
    for (size_t i = 0; !directory.kind && i < directory.omissions.all.count; i++)
        vec_push(&search->tree->strays.all, directory.omissions.all.items[i]);
    return true;
}

/* A home or a disk has closed directories that are no concern of ours, such as lost+found. */
static bool may_hold_profiles(const char *path)
{
    return is_named_by_time(path) || strstr(path, "plugins/profile") || equals(base_name(path), "plugins") ||
           strcasestr(base_name(path), "profil") || strcasestr(base_name(path), "trace");
}

bool tree_search(struct tree *tree, const char *top, struct filter *runs, struct arena *arena,
                 const struct progress *progress)
{
    struct search search = {.tree = tree, .arena = arena};

    *tree = (struct tree){0};

    int failure = visit(&search, top) ? 0 : errno;
    const struct directory *own = tree->directories.items;

    /* A directory that is a run itself is the one that the user means. */
    bool descends = !own || own->kind != RANK_CAPTURE || own->has_only_exports || !filter_matches(runs, top);

    for (size_t i = 0; descends && i < search.queue.all.count && !is_cancelled(progress); i++) {
        const char *path = search.queue.all.items[i];

        if (!visit(&search, path) && errno != ENOENT)
            omit(&tree->strays, path, may_hold_profiles(path) ? OMITTED_CLOSED : OMITTED_CLOSED_ASIDE);
    }
    put_newest_first(tree);
    join_peers(tree, arena);
    arena_adopt(arena, tree->directories.items);
    arena_adopt(arena, tree->strays.all.items);
    free(search.queue.all.items);
    idmap_free(&search.visited);
    errno = failure;
    return !failure;
}

bool stray_may_be_newer(const struct omission *stray, const struct directory *directory)
{
    struct stat status;

    if (is_named_by_time(stray->path) && is_named_by_time(directory->entry.path))
        return strcmp(base_name(stray->path), base_name(directory->entry.path)) >= 0;
    return stat(stray->path, &status) != 0 || status.st_mtime >= directory->entry.modified;
}
