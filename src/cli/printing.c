#include "cli/printing.h"

#include "analysis/diff/memory_diff.h"
#include "analysis/events/diagnostics.h"
#include "cli/gate.h"
#include "cli/ignored.h"
#include "cli/opening.h"
#include "cli/tell.h"
#include "model/completeness.h"

void warn_of_problems(const struct run *run, struct arena *arena)
{
    struct diagnostic_rows rows = diagnostics_compute(run, arena);

    if (run->baseline)
        warn_of_problems(run->baseline, arena);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].is.severity != SEVERITY_NOTE || equals(rows.items[i].is.code, "other-runs") ||
            tells_of_other_files(&rows.items[i].is))
            tell(rows.items[i].is.severity == SEVERITY_NOTE ? "" : "warning: ", rows.items[i].is.message);
}

/* Whoever sorts by a column wants to see it, however short the space. */
static void insist_on_column(struct table *table, const struct column *wanted, struct arena *arena)
{
    struct column *columns = arena_new(arena, struct column, table->column_count);

    for (size_t i = 0; i < table->column_count; i++) {
        columns[i] = table->columns[i];
        if (equals(columns[i].key, wanted->key))
            columns[i].showing = MIN(columns[i].showing, SHOW_ALWAYS);
    }
    table->columns = columns;
}

/* The exit gives memory back sooner than free() does. Kept here, the run is no leak. */
static struct run *volatile left_to_the_exit;

bool print_report(const struct options *options, const struct report *report, struct error *err)
{
    bool reversed = options->sort && *options->sort == '-';
    struct table table = {.columns = report->columns, .column_count = report->column_count};
    const struct column *sort_by = options->sort ? table_column(&table, options->sort + reversed) : NULL;
    struct opening how = {.held = report_needs_events(report, &options->query) ||
                                          (report == &diff_report && *options->query.scope.host)
                                      ? options->query.scope.host
                                      : NULL,
                          .aligns = options->aligns,
                          .needs = report_needs(report, &options->query)};
    struct output output = options->output;
    struct progress progress = {0};
    struct arena arena = {0};
    struct request request;

    if (options->sort && !sort_by)
        return error_set(err, ERROR_USAGE,
                         "--sort: there is no column \"%.100s\"; `xpview report %s --list` names them",
                         options->sort + reversed, report->name);

    struct run *run = open_run(options, &how, &progress, err);

    if (!run)
        return false;

    if (report == &diff_report && !options->pane && !options->report && !sort_by && runs_differ_only_in_memory(run))
        report = &memory_diff_report;

    bool ok = request_open(&request, run, &options->query, &arena, &progress, err);

    if (ok) {
        warn_of_ignored(options, &request, report->name, "report", report->obeys);
        table = report_build(report, &request);
    }

    bool passes = !ok || gates_pass(options, &request, report == &diff_report ? table.result : NULL, err);

    ok = request_close(&request, err) && ok && run_check_files(run, err);
    if (ok) {
        if (report != &diagnostics_report && report != &overview_report)
            warn_of_problems(run, &arena);
        if (table.note)
            tell(table.row_count ? "warning: " : "", table.note);
        output.order = sort_by ? table_sort(&table, sort_by, reversed, &arena) : NULL;
        if (sort_by)
            insist_on_column(&table, sort_by, &arena);
        table_write(&table, &output, stdout);
    }
    arena_free(&arena);
    left_to_the_exit = run;
    return ok && passes;
}
