#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/diagnostics.h"
#include "analysis/patterns.h"
#include "base/text.h"
#include "cli/demo.h"
#include "cli/options.h"
#include "load/load.h"
#include "table/reports.h"
#include "ui/browse.h"
#include "ui/keys.h"

static void tell(const char *kind, const char *message)
{
    fprintf(stderr, "xpview: %s", kind);
    text_print(stderr, message);
    fputc('\n', stderr);
}

static struct load_request load_request(const struct options *options)
{
    return (struct load_request){options->paths.items, options->paths.count,
                                 options->run_pattern, options->hints,
                                 demo_start,           (size_t)((uintptr_t)demo_end - (uintptr_t)demo_start)};
}

static struct run *load_run(const void *what, const char *path, struct progress *progress, struct error *err)
{
    struct load_request request = *(const struct load_request *)what;

    if (path)
        request = (struct load_request){&path, 1, .hints = request.hints};
    return run_load(&request, progress, err);
}

static uint64_t survey(const void *what, struct run_list *runs, struct arena *arena, const struct progress *progress)
{
    return survey_runs(what, runs, arena, progress);
}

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

static void warn_of_problems(const struct run *run, struct arena *arena)
{
    struct diagnostic_rows rows = diagnostics_compute(run, arena);

    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].is.severity != SEVERITY_NOTE || equals(rows.items[i].is.code, "other-runs"))
            tell(rows.items[i].is.severity == SEVERITY_NOTE ? "" : "warning: ", rows.items[i].is.message);
}

static bool print_report(const struct options *options, const struct report *report, struct error *err)
{
    bool reversed = options->sort && *options->sort == '-';
    struct table table = {.columns = report->columns, .column_count = report->column_count};
    const struct column *sort_by = options->sort ? table_column(&table, options->sort + reversed) : NULL;
    struct load_request load = load_request(options);
    struct output output = options->output;
    struct progress progress = {0};
    struct arena arena = {0};
    struct request request;

    if (options->sort && !sort_by)
        return error_set(err, ERROR_USAGE,
                         "--sort: there is no column \"%.100s\"; `xpview report %s --list` names them",
                         options->sort + reversed, report->name);
    struct run *run = run_load(&load, &progress, err);
    if (!run)
        return false;
    bool ok = request_open(&request, run, &options->query, &arena, &progress, err);
    if (ok)
        table = report_build(report, &request);
    ok = request_close(&request, err) && ok;
    if (ok) {
        if (report != &diagnostics_report && report != &overview_report)
            warn_of_problems(run, &arena);
        if (table.note)
            tell(table.row_count ? "warning: " : "", table.note);
        output.order = sort_by ? table_sort(&table, sort_by, reversed, &arena) : NULL;
        table_write(&table, &output, stdout);
    }
    arena_free(&arena);
    run_free(run);
    return ok;
}

static bool browse_or_summarise(const struct options *options, struct error *err)
{
    VEC(const char *) arguments = {0};

    if (options->pane && !browse_has_pane(options->pane))
        return error_set(err, ERROR_USAGE, "there is no pane \"%.100s\"; there are timeline and one for each report",
                         options->pane);
    if (!isatty(STDOUT_FILENO) || options->has_format) {
        bool ok = print_report(options, &overview_report, err);

        if (ok && options->output.format == OUTPUT_TEXT)
            puts("\nRun it on a terminal to browse; `xpview report --list` names the tables.");
        return ok;
    }
    const char *const kept[][2] = {{"--run", options->run_pattern},
                                   {"--input-pattern", options->hints.input},
                                   {"--compile-pattern", options->hints.compile}};

    for (size_t i = 0; i < COUNT(kept); i++) {
        if (kept[i][1] && *kept[i][1]) {
            vec_push(&arguments, kept[i][0]);
            vec_push(&arguments, kept[i][1]);
        }
    }
    for (size_t i = 0; i < options->paths.count; i++)
        vec_push(&arguments, options->paths.items[i]);
    vec_push(&arguments, NULL);
    struct load_request load = load_request(options);
    struct source_places sources = {options->prefixes.items, options->prefixes.count,
                                    equals(*options->paths.items, DEMO_PATH) ? DEMO_SCRIPT_NAME : NULL, demo_script};
    bool ok = browse(&(struct browse_request){{load_run, survey, &load},
                                              options->query,
                                              options->pane,
                                              options->sort,
                                              options->select,
                                              options->zoom,
                                              sources,
                                              arguments.items,
                                              options->watches},
                     err);
    free(arguments.items);
    return ok;
}

static bool check_pattern(const char *option, const char *pattern, struct error *err)
{
    struct filter filter;
    bool ok = filter_compile(&filter, pattern, err) || error_prefix(err, option);

    filter_free(&filter);
    return ok;
}

/* A mistake in the command shows before a long load, not after it. */
static bool check_usage(const struct options *options, struct error *err)
{
    struct request request;
    bool ok = request_open(&request, NULL, &options->query, NULL, NULL, err);

    ok = request_close(&request, err) && ok && check_pattern("--input-pattern", options->hints.input, err) &&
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
        keys_print(stdout);
        return true;
    case COMMAND_PATTERNS:
        patterns_print(stdout);
        return true;
    case COMMAND_LIST:
        return list_reports(options->report, err);
    case COMMAND_REPORT:
        return find_report(options->report, err) && check_usage(options, err) &&
               print_report(options, report_find(options->report), err);
    default:
        return check_usage(options, err) && browse_or_summarise(options, err);
    }
}

int main(int argc, char **argv)
{
    struct options options;
    struct error err = {0};
    bool ok = options_parse(&options, argc, argv, &err);

    text_init(options.ascii);
    parallel_set_threads(options.threads);
    ok = ok && run_command(&options, &err);
    if (ok && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        ok = error_set(&err, ERROR_IO, "cannot write the output: %s", strerror(errno));
    if (!ok)
        tell("", err.message);
    options_free(&options);
    return ok ? EXIT_SUCCESS : (int)err.kind;
}
