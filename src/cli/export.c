#include "cli/export.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/decoder.h"
#include "base/draft.h"
#include "cli/export_target.h"
#include "cli/ignored.h"
#include "cli/opening.h"
#include "cli/printing.h"
#include "cli/tell.h"
#include "export/export.h"

struct exporter {
    const struct export_kind *kind;
    struct request request;
    VEC(const struct host *) hosts; /* one for each file; NULL if it holds them all */
    struct stacks stacks;           /* of a kind that writes them */
    bool is_forced;
};

static bool fail_to_write(const char *path, struct error *err)
{
    return error_set(err, ERROR_IO, "cannot write %s: %s", path, strerror(errno));
}

static bool write_checked(struct exporter *in, const struct host *host, FILE *out, struct error *err)
{
    if (in->kind->write_stacks)
        in->kind->write_stacks(&in->stacks, out);

    bool ok = !in->kind->write || in->kind->write(&in->request, host, out, err);

    /* The export may have copied from a file that changed. This marks it, for the check to name. */
    if (host && in->kind->needs_events)
        source_is_intact(&host->source);
    return run_check_files(in->request.run, err) && ok;
}

static bool write_draft(struct exporter *in, const struct host *host, const char *path, struct error *err)
{
    FILE *out = draft_open(path);

    if (!out)
        return fail_to_write(path, err);

    bool ok = write_checked(in, host, out, err), is_whole = draft_close(out);

    return ok && (is_whole || fail_to_write(path, err));
}

/* A pipe or a device cannot be put in place. */
static bool write_stream(struct exporter *in, const char *path, struct error *err)
{
    FILE *out = fopen(path, "wbe");

    if (!out)
        return fail_to_write(path, err);

    bool ok = write_checked(in, *in->hosts.items, out, err) &&
              ((fflush(out) == 0 && !ferror(out)) || fail_to_write(path, err));

    fclose(out);
    return ok;
}

static bool write_file(struct exporter *in, const char *path, struct error *err)
{
    struct stat status;

    if (equals(path, "-"))
        return write_checked(in, *in->hosts.items, stdout, err);
    if (!target_check(path, in->request.run, in->is_forced, err))
        return false;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_stream(in, path, err);

    /* A link, such as /dev/stdout, stays one. */
    char *linked = lstat(path, &status) == 0 && S_ISLNK(status.st_mode) ? realpath(path, NULL) : NULL;

    path = linked ? linked : path;
    /* Another file may have come while this one was written. */
    bool ok = write_draft(in, *in->hosts.items, path, err) && target_check(path, in->request.run, in->is_forced, err) &&
              (draft_publish(0, path) || fail_to_write(path, err));

    free(linked);
    return ok;
}

static bool name_files(struct exporter *in, const char *directory, const char **paths, struct error *err)
{
    struct target_names names = {.directory = directory, .suffix = in->kind->suffix};
    bool ok = true;

    for (size_t i = 0; ok && i < in->hosts.count; i++) {
        paths[i] = target_for_host(&names, in->hosts.items[i], in->request.arena);
        ok = target_check(paths[i], in->request.run, in->is_forced, err);
    }
    intern_free(&names.taken);
    return ok;
}

/* No file appears until all are whole: some hosts without the others would pass for a run. */
static bool write_directory(struct exporter *in, const char *directory, struct error *err)
{
    const char **paths = xcalloc(in->hosts.count, sizeof *paths);
    bool ok =
        name_files(in, directory, paths, err) && (drafts_make_directory(directory) || fail_to_write(directory, err));

    for (size_t i = 0; ok && i < in->hosts.count; i++)
        ok = write_draft(in, in->hosts.items[i], paths[i], err);

    /* Other nodes may be exporting here too, so the names are chosen again, by one at a time. */
    int lock = ok ? open(directory, O_RDONLY | O_CLOEXEC) : -1;

    if (lock >= 0)
        flock(lock, LOCK_EX);
    ok = ok && name_files(in, directory, paths, err);
    for (size_t i = 0; ok && i < in->hosts.count; i++)
        ok = draft_publish(i, paths[i]) || fail_to_write(paths[i], err);
    if (lock >= 0)
        close(lock);
    free(paths);
    return ok;
}

static bool choose_hosts(struct exporter *in, struct error *err)
{
    const struct export_kind *kind = in->kind;
    const struct run *run = in->request.run;

    for (size_t i = 0; i < run->hosts.count; i++) {
        const struct host *host = run->hosts.items[i];

        if (!request_has_host(&in->request, host))
            continue;
        if ((kind->suffix || kind->needs_events) &&
            !(host_is_summary(host) ? !kind->needs_events : host_event_count(host)))
            return error_set(err, ERROR_IO, "%s has no events to export", host->path);
        if (kind->suffix || !in->hosts.count)
            vec_push(&in->hosts, kind->suffix ? host : NULL);
    }
    return in->hosts.count || error_set(err, ERROR_USAGE, "--host matches no host");
}

static bool write_scope(struct exporter *in, const char *path, struct error *err)
{
    struct stat status;
    bool is_directory = in->kind->suffix && !equals(path, "-") &&
                        (ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)));

    if (in->hosts.count > 1 && !is_directory)
        return error_set(
            err, ERROR_USAGE,
            "such a file holds one host, and there are %zu: pick one with --host, or write to a directory with -o DIR/",
            in->hosts.count);
    drafts_begin(in->hosts.count);

    bool ok = is_directory ? write_directory(in, path, err) : write_file(in, path, err);

    drafts_end();
    return ok;
}

/* The pane that is called ops shows the op tree. */
static const struct report *report_of_pane(const char *name)
{
    return equals(name, ops_report.name) ? &op_tree_report : report_find(name);
}

static bool check_usage(const struct export_kind *kind, const struct options *options, struct error *err)
{
    const struct scope *scope = &options->query.scope;

    if (!options->target)
        return error_set(err, ERROR_USAGE, "export needs -o FILE, or -o - for standard output");
    if (!kind->suffix && ends_with(options->target, "/"))
        return error_set(err, ERROR_USAGE, "a %s export is one file, not a directory", kind->name);
    if (options->has_format || options->sort || options->output.limit != SIZE_MAX)
        return error_set(err, ERROR_USAGE, "--format, --sort and --limit are for reports");
    if (length_less_compression(options->target) < strlen(options->target) &&
        !(kind->is_gzipped && ends_with(options->target, ".gz")))
        return error_set(err, ERROR_USAGE,
                         kind->is_gzipped ? "this export is gzipped; end its name in .gz"
                                          : "export does not compress; use: -o - | gzip > FILE");
    if (equals(options->target, "-") && isatty(STDOUT_FILENO))
        return error_set(err, ERROR_USAGE, "-o - writes to a pipe, but standard output is the terminal");
    if (kind->takes_whole_hosts &&
        (scope_has_range(scope) || scope->step != UNKNOWN || *scope->filter || *scope->device || *scope->program))
        return error_set(err, ERROR_USAGE, "a summary is of a whole host; narrow the scope when you open it");
    if (kind->write_stacks && options->pane && !report_has_flames(report_of_pane(options->pane)))
        return error_set(err, ERROR_USAGE,
                         "a %s export holds a tree: --pane op-tree, code, gaps, path-tree, memory-tree, "
                         "diff, diff-layers or diff-memory",
                         kind->name);
    return true;
}

static bool prepare(struct exporter *in, struct options options, struct error *err)
{
    const struct export_kind *kind = in->kind;

    if (!kind->write_stacks) {
        warn_of_ignored(&options, &in->request, kind->name, "export", kind->obeys);
        return choose_hosts(in, err);
    }

    const struct report *report =
        options.pane ? report_of_pane(options.pane) : stacks_report_for(in->request.run, &options.query);

    options.pane = NULL;
    /* Stacks have no utilization, and no share of the path. */
    warn_of_ignored(&options, &in->request, kind->name, "export", report->obeys & ~(unsigned)(WITH_PEAKS | WITH_PATH));
    if (!choose_hosts(in, err) || !stacks_compute(&in->stacks, report, &in->request, err))
        return false;
    for (size_t i = 0; i < COUNT(in->stacks.notes); i++)
        if (in->stacks.notes[i])
            tell("warning: ", in->stacks.notes[i]);
    return true;
}

bool export_run(const struct options *options, struct error *err)
{
    const struct export_kind *kind = options->report ? export_kind_find(options->report) : NULL;
    struct progress progress = {0};
    struct arena arena = {0};
    struct exporter in = {kind, .is_forced = options->forces};

    if (!kind)
        return error_set(err, ERROR_USAGE,
                         "export what? There are chrome, xplane, op-profile, folded, pprof and summary");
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

    bool ok = request_open(&in.request, run, &options->query, &arena, &progress, err) && prepare(&in, *options, err) &&
              write_scope(&in, options->target, err);

    ok = request_close(&in.request, err) && ok;
    free(in.hosts.items);
    arena_free(&arena);
    run_free(run);
    return ok;
}
