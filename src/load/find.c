#include "load/find.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "load/origin.h"
#include "load/peers.h"

/* What a path names. */
struct place {
    struct found_file file;
    const char *directory; /* to search; NULL for anything else */
    const char *own;       /* the path of the one directory that is meant, if it has a mark; or NULL */
    size_t capture;        /* from 1; 0 for the newest */
};

struct choice {
    const struct directory *directory;
    struct captures captures;
    size_t index;
    struct omissions omissions;
};

static bool is_directory(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void read_marks(struct place *place, struct arena *arena)
{
    const char *path = place->file.path, *mark = strrchr(path, '#');
    char *end = NULL;
    size_t capture = mark ? strtoul(mark + 1, &end, 10) : 0;

    if (capture && !*end) {
        place->capture = capture;
        path = arena_text(arena, path, (size_t)(mark - path));
    }
    if (is_directory(path))
        place->directory = path;
    else if (ends_with(path, "+") && is_directory(arena_text(arena, path, strlen(path) - 1)))
        place->directory = strchr(path, '/') ? arena_text(arena, path, (size_t)(base_name(path) - path)) : ".";
    if (place->directory)
        place->own = equals(place->directory, ".") && !is_directory(path) ? arena_printf(arena, "./%s", path) : path;
}

static struct place place_of(const char *path, struct arena *arena)
{
    struct place place = {.file.path = path};

    if (equals(path, "-"))
        return place;
    if (stat(path, &place.file.status) != 0)
        read_marks(&place, arena);
    else if (S_ISDIR(place.file.status.st_mode))
        place.directory = path;
    return place;
}

static const char *capture_path(const struct choice *choice, size_t index, struct arena *arena)
{
    const char *directory = choice->directory->entry.path;

    return choice->captures.count > 1 ? arena_printf(arena, "%s#%zu", directory, index + 1) : directory;
}

static void look_into(struct choice *choice, const struct directory *directory, struct arena *arena)
{
    *choice = (struct choice){.directory = directory};
    choice->captures = directory_captures(directory, &choice->omissions, arena);
    choice->index = choice->captures.count - 1;
    arena_adopt(arena, choice->omissions.all.items);
}

static const struct directory *first_matching(const struct tree *tree, struct filter *runs)
{
    for (size_t i = 0; i < tree->directories.count; i++)
        if (filter_matches(runs, tree->directories.items[i].entry.path))
            return &tree->directories.items[i];
    return NULL;
}

static bool capture_matches(const struct choice *choice, struct filter *runs, struct arena *arena)
{
    const struct found_files *files = &choice->captures.items[choice->index].files;

    for (size_t i = 0; i < files->all.count; i++)
        if (filter_matches(runs, files->all.items[i].path))
            return true;
    return filter_matches(runs, capture_path(choice, choice->index, arena));
}

/* A pattern that fits no directory may tell apart the captures in one, by their numbers or their files' names. */
static bool choose_by_pattern(struct choice *choice, const struct tree *tree, struct filter *runs, struct arena *arena)
{
    const struct directory *directory = first_matching(tree, runs);

    if (directory) {
        look_into(choice, directory, arena);
        return true;
    }
    for (size_t i = 0; i < tree->directories.count; i++) {
        look_into(choice, &tree->directories.items[i], arena);
        for (size_t n = choice->captures.count; choice->captures.count > 1 && n > 0; n--) {
            choice->index = n - 1;
            if (capture_matches(choice, runs, arena))
                return true;
        }
    }
    return false;
}

static const struct directory *own_directory(const struct tree *tree, const struct place *place)
{
    for (size_t i = 0; i < tree->directories.count; i++)
        if (equals(tree->directories.items[i].entry.path, place->own))
            return &tree->directories.items[i];
    return NULL;
}

static bool choose_by_marks(struct choice *choice, const struct tree *tree, const struct place *place,
                            struct arena *arena)
{
    if (!own_directory(tree, place))
        return false;
    look_into(choice, own_directory(tree, place), arena);
    if (place->capture)
        choice->index = place->capture - 1;
    return choice->index < choice->captures.count;
}

static bool refuse_tree(const struct tree *tree, const struct place *place, struct error *err)
{
    const char *path = place->file.path;

    if (place->own)
        return error_set(err, ERROR_IO, "%s: there is no such capture in %s", path, place->directory);
    if (tree->directories.count)
        return error_set(err, ERROR_IO, "%s: --run matches none of its %zu runs", path, tree->directories.count);
    if (tree->strays.all.count)
        return error_set(err, ERROR_IO, "%s: no profile here or below; %s was not read, since %s", path,
                         tree->strays.all.items->path, omission_reason(tree->strays.all.items->cause));
    return error_set(err, ERROR_IO, "%s: no profile here or below; to look around, try xpview --demo", path);
}

static void take_capture(struct found *found, const struct directory *directory, const struct capture *capture,
                         const struct omissions *omissions)
{
    for (size_t i = 0; i < capture->files.all.count; i++)
        vec_push(&found->files.all, capture->files.all.items[i]);
    omissions_add(&found->omissions, &directory->omissions);
    omissions_add(&found->omissions, omissions);
    found->world_size = MAX(found->world_size, capture->world_size);
    found->has_directory = true;
}

/* Returns how many other directories hold a part of the run. */
static size_t take_peers(struct found *found, const struct choice *choice, const struct tree *tree, struct filter *runs,
                         struct arena *arena)
{
    const struct capture *capture = &choice->captures.items[choice->index];
    struct peers peers = peers_of(choice->directory, choice->captures, choice->index, tree, runs, arena);
    size_t first = found->files.all.count - capture->files.all.count;

    for (const struct peer *peer = peers.all.items; peer && peer < peers.all.items + peers.all.count; peer++)
        take_capture(found, peer->directory, &peer->capture, &peer->omissions);
    if (peers.all.count) {
        found->name = arena_text(arena, peers.common_path, MAX(strlen(peers.common_path), 2) - 1);
        sort(found->files.all.items + first, found->files.all.count - first, sizeof *found->files.all.items,
             files_by_path);
    }
    return peers.all.count;
}

/* The user did not ask for one run, and so may have meant another. */
static void note_the_rest(struct found *found, const struct choice *choice, const struct tree *tree, bool wants_newest)
{
    if (choice->captures.count > 1) {
        found->captures = choice->captures.count;
        found->other_capture = choice->captures.items[choice->index ? choice->index - 1 : 1].files.all.items->path;
    }
    for (size_t i = 0; i < tree->strays.all.count; i++) {
        const struct omission *stray = &tree->strays.all.items[i];

        if (wants_newest && stray_may_be_newer(stray, choice->directory))
            vec_push(&found->omissions.all, *stray);
        else if (stray->cause == OMITTED_CLOSED || stray->cause == OMITTED_CLOSED_ASIDE)
            omit(&found->omissions, stray->path, OMITTED_CLOSED_ASIDE);
        else
            omit(&found->omissions, stray->path, OMITTED_ODD_NAME);
    }
}

bool find_files(const char *path, struct filter *runs, struct found *found, struct arena *arena,
                const struct progress *progress, struct error *err)
{
    struct place place = place_of(path, arena);
    struct choice choice;
    struct tree tree;

    if (!place.directory && !place.file.status.st_mode && strstr(path, "://"))
        return error_set(err, ERROR_IO,
                         "%s: xpview opens no URLs; pipe the file, as in: gcloud storage cat URL | xpview -", path);
    if (!place.directory) {
        identify_file(&place.file);
        place.file.whole = name_without_stage(path, arena);
        vec_push(&found->files.all, place.file);
        found->name = path;
        return true;
    }
    if (!tree_search(&tree, place.directory, runs, arena, progress))
        return error_set(err, ERROR_IO, "%s: %s", path, strerror(errno));
    if (!(place.own ? choose_by_marks(&choice, &tree, &place, arena) : choose_by_pattern(&choice, &tree, runs, arena)))
        return refuse_tree(&tree, &place, err);
    take_capture(found, choice.directory, &choice.captures.items[choice.index], &choice.omissions);
    found->name = capture_path(&choice, choice.index, arena);
    if (!place.own) {
        found->other_runs += tree.directories.count - 1 - take_peers(found, &choice, &tree, runs, arena);
        note_the_rest(found, &choice, &tree, !filter_is_set(runs));
    }
    return true;
}

static struct run_entry describe_file(struct found_file *file)
{
    return describe_files(file->path, &(struct found_files){{file, 1, 1}});
}

void find_runs(const char *path, struct run_list *list, struct arena *arena, const struct progress *progress)
{
    struct place place = place_of(path, arena);
    struct tree tree = {0};
    struct choice choice;

    if (S_ISREG(place.file.status.st_mode))
        vec_push(&list->all, describe_file(&place.file));
    if (place.directory)
        tree_search(&tree, place.directory, &(struct filter){0}, arena, progress);
    for (size_t i = 0; i < tree.directories.count && !is_cancelled(progress); i++) {
        look_into(&choice, &tree.directories.items[i], arena);
        for (size_t n = choice.captures.count; n-- > 0;)
            vec_push(&list->all, describe_files(capture_path(&choice, n, arena), &choice.captures.items[n].files));
    }
}

uint64_t find_fingerprint(const char *path, struct filter *runs, int64_t *modified, const struct progress *progress)
{
    struct arena scratch = {0};
    struct place place = place_of(path, &scratch);
    struct tree tree = {0};
    uint64_t fingerprint = S_ISREG(place.file.status.st_mode) ? describe_file(&place.file).fingerprint : 0;

    if (place.directory)
        tree_search(&tree, place.directory, runs, &scratch, progress);

    const struct directory *chosen = place.own ? own_directory(&tree, &place) : first_matching(&tree, runs);

    /* If the pattern fits no directory, it may fit a capture in any. */
    for (size_t i = 0; i < tree.directories.count; i++) {
        if (!chosen || chosen == &tree.directories.items[i] ||
            (!place.own && may_be_peers(chosen, &tree.directories.items[i]))) {
            fingerprint = hash_mix(fingerprint + 1, tree.directories.items[i].entry.fingerprint);
            *modified = MAX(*modified, tree.directories.items[i].entry.modified);
        }
    }
    arena_free(&scratch);
    return fingerprint;
}
