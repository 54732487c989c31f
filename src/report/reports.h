/* reports.h - every table by name. An entry here is a report on the command line and a pane on the screen. */
#ifndef REPORTS_H
#define REPORTS_H
#include "analysis/memory/heap.h"
#include "analysis/ops/listing.h"
#include "analysis/steps/step_table.h"
#include "report/table.h"

struct report {
    const char *name, *help;
    const struct column *columns;
    size_t column_count;
    void (*build)(struct request *request, struct table *table); /* sets the rows; the columns are set already */
};

extern const struct report tracks_report, events_report, stats_report, diagnostics_report, overview_report;
extern const struct report ops_report, op_tree_report, roofline_report, hlo_report, source_report, code_report;
extern const struct report memory_report, heap_report, buffers_report, allocators_report, allocations_report;
extern const struct report steps_report, pod_report, input_report, tf_data_report, functions_report, counters_report;
extern const struct report kernels_report, framework_ops_report, collectives_report;
extern const struct report findings_report, gaps_report, stragglers_report, lateness_report, diff_report,
    memory_diff_report;

struct finding;
struct evidence finding_evidence(const struct finding *finding);

struct pod_row {
    struct step_row is;
    const char *bottleneck, *longest_wait;
};

/* Ends in NULL. */
extern const struct report *const all_reports[];

const struct report *report_find(const char *name);

/* False if hosts' summaries serve it as well. */
bool report_needs_events(const struct report *report, const struct query *query);

enum needs report_needs(const struct report *report, const struct query *query);

/* An empty table always has a note that says why. */
struct table report_build(const struct report *report, struct request *request);

#define REPORT(name, help, columns, build)                                                                             \
    {                                                                                                                  \
        name, help, columns, COUNT(columns), build                                                                     \
    }
#define table_set_rows(table, items, count)                                                                            \
    ((table)->rows = (items), (table)->row_size = sizeof *(items), (table)->row_count = (count))

/* The rows of the hlo report, for the lines that a listing has; the arena takes them. */
struct table listing_table(struct listing *listing, struct arena *arena);

/* The rows of the buffers report, for one position of one heap. */
struct table live_buffers_table(const struct heap *heap, int64_t position, const bool *passes, struct arena *arena);
bool buffer_passes(struct matcher *matcher, const struct buffer *buffer);
#endif
