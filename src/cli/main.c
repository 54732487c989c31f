#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/path/speedups.h"
#include "base/text.h"
#include "cli/capturing.h"
#include "cli/export.h"
#include "cli/options.h"
#include "cli/printing.h"
#include "cli/tell.h"
#include "cli/viewing.h"
#include "names/calls.h"
#include "report/reports.h"
#include "ui/panes/panes.h"

static const struct report *find_report(const char *name, struct error *err)
{
    const struct report *report = name ? report_find(name) : NULL;

    if (!report && name)
        error_set(err, ERROR_USAGE, "there is no report \"%.100s\"; `xpview report --list` names them", name);
    else if (!report)
        error_set(err, ERROR_USAGE, "which report? `xpview report --list` names them");
    return report;
}

static bool list_reports(const char *name, struct error *err)
{
    const struct report *one = name ? find_report(name, err) : NULL;

    for (size_t i = 0; one && i < one->column_count; i++)
        printf("%-20s %s\n", one->columns[i].key, one->columns[i].help);
    for (const struct report *const *report = all_reports; !name && *report; report++)
        printf("%-14s %s\n", (*report)->name, (*report)->help);
    return one || !name;
}

static bool browse_or_summarise(const struct options *options, struct error *err)
{
    if (!check_pane(options, err))
        return false;
    if (options->is_diff &&
        (!isatty(STDOUT_FILENO) || options->has_format || !isnan(options->time_limit) || !isnan(options->memory_limit)))
        return print_report(
            options, options->pane && report_find(options->pane) ? report_find(options->pane) : &diff_report, err);
    if (!isatty(STDOUT_FILENO) || options->has_format) {
        bool ok = print_report(options, &overview_report, err);

        if (ok && options->output.format == OUTPUT_TEXT)
            puts("\nRun it on a terminal to browse; `xpview report --list` names the tables.");
        return ok;
    }
    return view_run(options, NULL, NULL, err);
}

static bool check_pattern(const char *option, const char *pattern, struct error *err)
{
    struct filter filter;
    bool ok = filter_compile(&filter, pattern, err) || error_prefix(err, option);

    filter_free(&filter);
    return ok;
}

static bool check_speedups(const char *lines, struct error *err)
{
    struct speedups speedups;
    bool ok = speedups_parse(&speedups, lines, err);

    return (speedups_close(&speedups, err) && ok) || error_prefix(err, "--speedup");
}

/* A mistake in the command shows before a long load, not after it. */
static bool check_usage(const struct options *options, struct error *err)
{
    struct request request;
    bool ok = request_open(&request, NULL, &options->query, NULL, NULL, err);

    ok = request_close(&request, err) && ok && check_pattern("--step-pattern", options->hints.step, err) &&
         check_speedups(options->query.speedups, err) && check_pattern("--input-pattern", options->hints.input, err) &&
         check_pattern("--compile-pattern", options->hints.compile, err);
    if (ok && options->watches && (options->command != COMMAND_BROWSE || options->has_format || !isatty(STDOUT_FILENO)))
        return error_set(err, ERROR_USAGE, "--watch is for the viewer, on a terminal");
    for (size_t i = 0; ok && options->watches && i < options->paths.count; i++)
        if (equals(options->paths.items[i], "-"))
            return error_set(err, ERROR_USAGE, "--watch cannot follow standard input");
    for (size_t i = 0; ok && i < options->paths.count; i++)
        if (equals(options->paths.items[i], "-") && isatty(STDIN_FILENO))
            return error_set(err, ERROR_USAGE, "- reads a profile from a pipe, but standard input is the terminal");
    return ok;
}

static bool run_command(const struct options *options, struct error *err)
{
    switch (options->command) {
    case COMMAND_HELP:
        options_print_help(stdout);
        return true;
    case COMMAND_VERSION:
        puts("xpview " PACKAGE_VERSION);
        return true;
    case COMMAND_KEYS:
        pane_kinds_print_keys(&all_panes, stdout);
        return true;
    case COMMAND_PATTERNS:
        patterns_print(stdout);
        return true;
    case COMMAND_LIST:
        return list_reports(options->report, err);
    case COMMAND_REPORT:
        return find_report(options->report, err) && check_usage(options, err) &&
               print_report(options, report_find(options->report), err);
    case COMMAND_EXPORT:
        return check_usage(options, err) && export_run(options, err);
    case COMMAND_CAPTURE:
        return check_usage(options, err) && capture_and_view(options, err);
    default:
        return check_usage(options, err) && browse_or_summarise(options, err);
    }
}

/* Each host keeps its file open, and a job may have more ranks than the usual soft limit of 1,024. */
static void allow_many_open_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(int argc, char **argv)
{
    struct options options;
    struct error err = {0};
    bool ok = options_parse(&options, argc, argv, &err);

    json_set_alloc_funcs(xmalloc, free);
    text_init(options.ascii);
    parallel_set_threads(options.threads);
    allow_many_open_files();
    ok = ok && run_command(&options, &err);
    if ((ok || err.kind == ERROR_REGRESSION) && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        ok = error_set(&err, ERROR_IO, "cannot write the output: %s", strerror(errno));
    if (!ok)
        tell("", err.message);
    options_free(&options);
    return ok ? EXIT_SUCCESS : (int)err.kind;
}
