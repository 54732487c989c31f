#include "capture/run_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool make_directory(struct run_folder *folder, const char *path)
{
    if (mkdir(path, 0777) != 0)
        return false;
    vec_push(&folder->made, path);
    return true;
}

/* A directory that cannot be made but is there may give any error, so only the last one's counts. */
static bool make_with_parents(struct run_folder *folder, const char *path)
{
    int cause = ENOENT;

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        if (!make_directory(folder, arena_text(&folder->arena, path, (size_t)(slash - path))) && errno != EEXIST &&
            errno != ENOENT)
            cause = errno;
    if (make_directory(folder, path))
        return true;
    errno = errno == ENOENT ? cause : errno;
    return false;
}

/* It is also the session's id, which a server must never get twice: hence the milliseconds. */
static const char *name_for_now(struct arena *arena)
{
    struct timespec now;
    struct tm local;
    char seconds[32];

    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%Y_%m_%d_%H_%M_%S", localtime_r(&now.tv_sec, &local));
    return arena_printf(arena, "%s_%03ld", seconds, now.tv_nsec / 1000000);
}

bool run_folder_make(struct run_folder *folder, const char *logdir, struct error *err)
{
    const char *parent =
        arena_printf(&folder->arena, "%s%splugins/profile", logdir, logdir[strlen(logdir) - 1] == '/' ? "" : "/");
    bool is_made;

    do {
        folder->name = name_for_now(&folder->arena);
        folder->path = arena_printf(&folder->arena, "%s/%s", parent, folder->name);
        is_made = make_with_parents(folder, folder->path);
    } while (!is_made && errno == EEXIST);

    char *absolute = is_made ? realpath(parent, NULL) : NULL;

    if (!absolute)
        return error_set(err, ERROR_IO, "cannot save in %s: %s; choose another directory with -o", logdir,
                         strerror(errno));
    folder->absolute_parent = arena_adopt(&folder->arena, absolute);
    return true;
}

const char *run_folder_file(struct run_folder *folder, const struct address *address)
{
    return arena_printf(&folder->arena, "%s/%s.xplane.pb", folder->path, address->file_stem);
}

const char *run_folder_draft(struct run_folder *folder, const struct address *address)
{
    return arena_printf(&folder->arena, "%s/.xpview-%s", folder->path, address->file_stem);
}

void run_folder_remove(struct run_folder *folder)
{
    while (folder->files.count)
        unlink(folder->files.items[--folder->files.count]);
    while (folder->made.count)
        rmdir(folder->made.items[--folder->made.count]);
}

void run_folder_free(struct run_folder *folder)
{
    free(folder->made.items);
    free(folder->files.items);
    arena_free(&folder->arena);
}
