/* reports.h - every table by name. An entry here is a report on the command line and a pane on the screen. */
#ifndef REPORTS_H
#define REPORTS_H
#include "analysis/memory/heap.h"
#include "analysis/ops/listing.h"
#include "analysis/steps/step_table.h"
#include "model/choices.h"
#include "report/table.h"

/* When hosts' summaries give the same rows as their events. */
enum summaries {
    SERVE_NEVER,
    SERVE_UNCUT, /* unless a range, a step or a filter on arguments picks among the events */
    SERVE_ALWAYS,
};

/* What a report leaves unsaid is the safe choice: it obeys no option, and is given every event. */
struct report {
    const char *name, *help;
    const struct column *columns;
    size_t column_count;
    void (*build)(struct request *request, struct table *table); /* sets the rows; the columns are set already */
    unsigned obeys;                                              /* enum choice */
    enum summaries summaries;
    enum needs needs;  /* over a whole capture */
    const char *alias; /* a second name, which users are shown; or NULL */
};

/* In the order that they are listed. Each is defined beside its columns, as NAME_report. */
/* clang-format off */
#define EACH_REPORT(X) \
    X(overview) \
    X(findings) \
    X(steps) \
    X(serving) \
    X(gaps) \
    X(critical_path) \
    X(path_tree) \
    X(what_if) \
    X(launches) \
    X(diff) \
    X(layer_diff) \
    X(memory_diff) \
    X(stragglers) \
    X(lateness) \
    X(input) \
    X(tf_data) \
    X(functions) \
    X(ops) \
    X(op_tree) \
    X(layers) \
    X(kernels) \
    X(framework_ops) \
    X(collectives) \
    X(pod) \
    X(roofline) \
    X(hlo) \
    X(source) \
    X(code) \
    X(memory) \
    X(heap) \
    X(buffers) \
    X(allocators) \
    X(allocations) \
    X(memory_tree) \
    X(segments) \
    X(oom) \
    X(stats) \
    X(events) \
    X(tracks) \
    X(counters) \
    X(diagnostics)
/* clang-format on */

#define DECLARE_REPORT(name) extern const struct report name##_report;
EACH_REPORT(DECLARE_REPORT)

struct finding;
struct evidence finding_evidence(const struct finding *finding);

struct pod_row {
    struct step_row is;
    const char *bottleneck, *longest_wait;
};

/* Ends in NULL. */
extern const struct report *const all_reports[];

const struct report *report_find(const char *name);

/* Whether its table is a tree with a size_key, which makes a flame graph. */
bool report_has_flames(const struct report *report);

/* False if hosts' summaries serve it as well. */
bool report_needs_events(const struct report *report, const struct query *query);

enum needs report_needs(const struct report *report, const struct query *query);

/* An empty table always has a note that says why. */
struct table report_build(const struct report *report, struct request *request);

/* After the columns come build() and, by name, the other members. */
#define REPORT(name, help, columns, ...)                                                                               \
    {                                                                                                                  \
        name, help, columns, COUNT(columns), __VA_ARGS__                                                               \
    }
#define table_set_rows(table, items, count)                                                                            \
    ((table)->rows = (items), (table)->row_size = sizeof *(items), (table)->row_count = (count))

/* The rows of the hlo report, for the lines that a listing has; the arena takes them. */
struct table listing_table(struct listing *listing, struct arena *arena);

/* The rows of the buffers report, for one position of one heap. */
struct table live_buffers_table(const struct heap *heap, int64_t position, const bool *passes, struct arena *arena);
#endif
