#include "cli/export_target.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "model/export_mark.h"

static bool is_input(const struct stat *target, const struct run *run)
{
    struct stat input;

    for (size_t i = 0; i < run->files.count; i++)
        if ((equals(run->files.items[i], "-") ? fstat(STDIN_FILENO, &input) : stat(run->files.items[i], &input)) == 0 &&
            input.st_dev == target->st_dev && input.st_ino == target->st_ino)
            return true;
    return run->baseline && is_input(target, run->baseline);
}

bool target_check(const char *path, const struct run *run, bool is_forced, struct error *err)
{
    struct stat status;

    /* A link that leads nowhere is looked at itself. */
    if (stat(path, &status) != 0 && lstat(path, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode))
        return error_set(err, ERROR_USAGE, "%s is a directory; name a file", path);
    if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode))
        return true;
    if (is_input(&status, run))
        return error_set(err, ERROR_USAGE, "%s is an input; name another file", path);
    return is_forced || (S_ISREG(status.st_mode) && !status.st_size) || file_is_export(path) ||
           error_set(
               err, ERROR_IO,
               "%s exists and is not marked as an export of xpview; name another file, or replace it with --force",
               path);
}

/* A host's name comes from its file, and must not lead out of the directory. */
static const char *stem_of(const struct host *host, struct arena *arena)
{
    char *stem = arena_printf(arena, "%.200s", *host->name ? host->name : "host");

    for (char *at = stem; *at; at++)
        *at = (char)(*at == '/' || (uint8_t)*at <= ' ' || (at == stem && *at == '.') ? '_' : *at);
    return stem;
}

const char *target_for_host(struct target_names *names, const struct host *host, struct arena *arena)
{
    const char *stem = stem_of(host, arena), *slash = ends_with(names->directory, "/") ? "" : "/";

    for (size_t number = 1;; number++) {
        char name[NAME_MAX + 1], folded[NAME_MAX + 1];
        int length = number == 1 ? snprintf(name, sizeof name, "%s.%s", stem, names->suffix)
                                 : snprintf(name, sizeof name, "%s_%zu.%s", stem, number, names->suffix);

        /* Some file systems ignore the case of letters. */
        for (int i = 0; i < length; i++)
            folded[i] = (char)tolower((uint8_t)name[i]);
        if (intern_find(&names->taken, folded, (size_t)length) != NONE)
            continue;

        const char *path = arena_printf(arena, "%s%s%s", names->directory, slash, name);

        /* A namesake may have exported itself here, as every node does under srun. */
        if (!file_is_export_of_peer(path, host)) {
            intern_add(&names->taken, folded, (size_t)length);
            return path;
        }
    }
}
