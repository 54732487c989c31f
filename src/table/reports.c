#include "table/reports.h"

#include "base/text.h"

const struct report *const all_reports[] = {
    &overview_report,      &steps_report,
    &input_report,         &tf_data_report,
    &functions_report,     &ops_report,
    &op_tree_report,       &kernels_report,
    &framework_ops_report, &collectives_report,
    &pod_report,           &roofline_report,
    &hlo_report,           &source_report,
    &code_report,          &memory_report,
    &heap_report,          &buffers_report,
    &allocators_report,    &allocations_report,
    &stats_report,         &events_report,
    &tracks_report,        &counters_report,
    &diagnostics_report,   NULL,
};

const struct report *report_find(const char *name)
{
    const struct report *const *report = all_reports;

    while (*report && !equals((*report)->name, name))
        report++;
    return *report;
}

struct table report_build(const struct report *report, struct request *request)
{
    struct table table = {.columns = report->columns, .column_count = report->column_count};

    report->build(request, &table);
    if (!table.row_count && !table.note)
        table.note = request_is_narrowed(request) ? "nothing matches in this scope" : "this profile has no events";
    return table;
}
