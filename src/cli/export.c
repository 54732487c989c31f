#include "cli/export.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/opening.h"
#include "cli/printing.h"
#include "export/export.h"

static bool is_input(const struct run *run, const char *path)
{
    struct stat target, input;

    for (size_t i = 0; i < run->files.count && stat(path, &target) == 0 && S_ISREG(target.st_mode); i++)
        if ((equals(run->files.items[i], "-") ? fstat(STDIN_FILENO, &input) : stat(run->files.items[i], &input)) == 0 &&
            input.st_dev == target.st_dev && input.st_ino == target.st_ino)
            return true;
    return false;
}

static bool is_beside(const char *path, const char *other, struct arena *arena)
{
    struct stat a, b;

    return stat(arena_printf(arena, "%.*s.", (int)(base_name(path) - path), path), &a) == 0 &&
           stat(arena_printf(arena, "%.*s.", (int)(base_name(other) - other), other), &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool fail_to_write(const char *path, struct error *err)
{
    return error_set(err, ERROR_IO, "cannot write %s: %s", path, strerror(errno));
}

static bool write_checked(const struct export_kind *kind, struct request *request, const struct host *host, FILE *out,
                          struct error *err)
{
    bool ok = kind->write(request, host, out, err);

    /* The export may have copied from a file that changed. This marks it, for the check to name. */
    if (host && kind->needs_events)
        source_is_intact(&host->source);
    return run_check_files(request->run, err) && ok;
}

/* Under another name until it is whole. A pipe or a device has no such name. */
static bool write_file(const struct export_kind *kind, struct request *request, const struct host *host,
                       const char *path, struct error *err)
{
    struct stat status;
    mode_t mask = umask(0);

    umask(mask);
    if (equals(path, "-"))
        return write_checked(kind, request, host, stdout, err);
    if (is_input(request->run, path))
        return error_set(err, ERROR_USAGE, "%s is an input; name another file", path);

    if (host && ends_with(path, "xplane.pb") && ends_with(host->path, "xplane.pb") &&
        is_beside(path, host->path, request->arena))
        tell("warning: ",
             arena_printf(request->arena, "%s lies in its run's directory, where it may open as one more host; move it",
                          path));

    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    char *draft = arena_printf(request->arena, "%.*s.xpview-XXXXXX", (int)(base_name(path) - path), path);
    int fd = is_special ? -1 : mkstemp(draft);
    FILE *out = is_special ? fopen(path, "wb") : fd >= 0 ? fdopen(fd, "wb") : NULL;

    if (!out)
        return fail_to_write(path, err);

    bool ok = write_checked(kind, request, host, out, err) &&
              ((fflush(out) == 0 && !ferror(out) &&
                (is_special || (fchmod(fd, 0666 & ~mask) == 0 && fsync(fd) == 0 && rename(draft, path) == 0))) ||
               fail_to_write(path, err));

    fclose(out);
    if (!ok && !is_special)
        unlink(draft);
    return ok;
}

/* A host's name comes from its file, and must not lead out of the directory. */
static const char *path_in(const char *directory, const struct host *host, const char *suffix, struct arena *arena)
{
    char *name = arena_printf(arena, "%.200s", host->name);

    for (char *at = name; *at; at++)
        *at = (char)(*at == '/' || (uint8_t)*at <= ' ' || (at == name && *at == '.') ? '_' : *at);
    return arena_printf(arena, "%s%s%s.%s", directory, ends_with(directory, "/") ? "" : "/", name, suffix);
}

static bool write_scope(const struct export_kind *kind, struct request *request, const char *path, struct error *err)
{
    const struct run *run = request->run;
    struct stat status;
    bool is_directory = kind->suffix && (ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))),
         ok = true;
    size_t hosts = 0;

    for (size_t i = 0; i < run->hosts.count; i++) {
        const struct host *host = run->hosts.items[i];

        hosts += request_has_host(request, host);
        if (request_has_host(request, host) && (kind->suffix || kind->needs_events) &&
            !(host->summary ? !kind->needs_events : host_event_count(host)))
            return error_set(err, ERROR_IO, "%s has no events to export", host->path);
    }
    if (!hosts)
        return error_set(err, ERROR_USAGE, "--host matches no host");
    if (!kind->suffix)
        return write_file(kind, request, NULL, path, err);
    if (hosts > 1 && !is_directory)
        return error_set(
            err, ERROR_USAGE,
            "such a file holds one host, and there are %zu: pick one with --host, or write to a directory with -o DIR/",
            hosts);
    if (is_directory && mkdir(path, 0777) != 0 && errno != EEXIST)
        return fail_to_write(path, err);
    for (size_t i = 0; ok && i < run->hosts.count; i++)
        if (request_has_host(request, run->hosts.items[i]))
            ok =
                write_file(kind, request, run->hosts.items[i],
                           is_directory ? path_in(path, run->hosts.items[i], kind->suffix, request->arena) : path, err);
    return ok;
}

static bool check_usage(const struct export_kind *kind, const struct options *options, struct error *err)
{
    const struct scope *scope = &options->query.scope;

    if (!kind)
        return error_set(err, ERROR_USAGE, "export what? There are chrome, xplane, op-profile and summary");
    if (!options->target)
        return error_set(err, ERROR_USAGE, "export needs -o FILE, or -o - for standard output");
    if (!kind->suffix && ends_with(options->target, "/"))
        return error_set(err, ERROR_USAGE, "a %s export is one file, not a directory", kind->name);
    if (options->has_format || options->sort || options->output.limit != SIZE_MAX)
        return error_set(err, ERROR_USAGE, "--format, --sort and --limit are for reports");
    if (ends_with(options->target, ".gz"))
        return error_set(err, ERROR_USAGE, "export does not compress; use: -o - | gzip > FILE");
    if (equals(options->target, "-") && isatty(STDOUT_FILENO))
        return error_set(err, ERROR_USAGE, "-o - writes to a pipe, but standard output is the terminal");
    if (kind->takes_whole_hosts &&
        (scope_has_range(scope) || scope->step != UNKNOWN || *scope->filter || *scope->device || *scope->program))
        return error_set(err, ERROR_USAGE, "a summary is of a whole host; narrow the scope when you open it");
    return true;
}

bool export_run(const struct options *options, struct error *err)
{
    const struct export_kind *kind = options->report ? export_kind_find(options->report) : NULL;
    struct progress progress = {0};
    struct arena arena = {0};
    struct request request;

    if (!check_usage(kind, options, err))
        return false;

    struct run *run = open_run(options,
                               &(struct opening){.held = kind->takes_whole_hosts ? NULL : options->query.scope.host,
                                                 .aligns = options->aligns,
                                                 .copies = kind->copies},
                               &progress, err);

    if (!run)
        return false;
    warn_of_problems(run, &arena);

    bool ok = request_open(&request, run, &options->query, &arena, &progress, err) &&
              write_scope(kind, &request, options->target, err);

    ok = request_close(&request, err) && ok;
    arena_free(&arena);
    run_free(run);
    return ok;
}
