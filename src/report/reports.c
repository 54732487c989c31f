#include "report/reports.h"

#include "base/text.h"

#define ADDRESS_OF_REPORT(name) &name##_report,
const struct report *const all_reports[] = {EACH_REPORT(ADDRESS_OF_REPORT) NULL};

const struct report *report_find(const char *name)
{
    const struct report *const *report = all_reports;

    while (*report && !equals((*report)->name, name) && !((*report)->alias && equals((*report)->alias, name)))
        report++;
    return *report;
}

bool report_has_flames(const struct report *report)
{
    return report && is_one_of(report->name, "op-tree code gaps path-tree memory-tree diff diff-layers diff-memory");
}

static bool shows_path(const struct report *report, const struct query *query)
{
    return query->with_path && (report->obeys & WITH_PATH);
}

bool report_needs_events(const struct report *report, const struct query *query)
{
    const struct scope *scope = &query->scope;
    bool is_cut = scope_has_range(scope) || scope->step != UNKNOWN || starts_with(scope->filter, "arg:");

    return report->summaries == SERVE_NEVER || shows_path(report, query) ||
           (report->summaries == SERVE_UNCUT && is_cut);
}

enum needs report_needs(const struct report *report, const struct query *query)
{
    const struct scope *scope = &query->scope;

    /* Ranges and steps are placed by all tracks together, and --device may name the host. */
    if (scope_has_range(scope) || scope->step != UNKNOWN || *scope->device || shows_path(report, query))
        return NEEDS_ALL;
    return report->needs == NEEDS_NAMES && (*scope->filter || *scope->program) ? NEEDS_ALL : report->needs;
}

static const char *note_on_summaries(const struct report *report, struct request *request, const char *note)
{
    size_t hosts = 0, summaries = 0;

    for (size_t i = 0; i < request->run->hosts.count; i++) {
        hosts += request_has_host(request, request->run->hosts.items[i]);
        summaries +=
            request_has_host(request, request->run->hosts.items[i]) && host_is_summary(request->run->hosts.items[i]);
    }
    if (!summaries || !report_needs_events(report, &request->query))
        return note;
    return arena_printf(
        request->arena, "this needs events, and %zu of the %zu hosts in scope are summaries; %s", summaries, hosts,
        request->run->is_reduced ? "narrow the scope to a host to load its events" : "open their own files");
}

struct table report_build(const struct report *report, struct request *request)
{
    struct table table = {.columns = report->columns, .column_count = report->column_count};

    report->build(request, &table);
    if (table.before_key && request->run->baseline)
        table.compared = arena_printf(request->arena, "%s %s %s", request->run->baseline->name, glyph("→", "->"),
                                      request->run->name);
    table.note = note_on_summaries(report, request, table.note);
    if (!table.row_count && !table.note)
        table.note = request_is_narrowed(request) ? "nothing matches in this scope" : "this profile has no events";
    return table;
}
