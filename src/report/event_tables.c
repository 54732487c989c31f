/* The tables about events, and about the profile as a whole. */
#include "analysis/events/diagnostics.h"
#include "analysis/events/events.h"
#include "analysis/events/stats.h"
#include "analysis/findings/overview.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct track_row, member)
static const struct column track_columns[] = {
    {"host",    "Host",    UNIT_TEXT,  AT(host),    SHOW_IF_WIDE, "Host name"},
    {"process", "Process", UNIT_TEXT,  AT(process), SHOW_ALWAYS,  "The plane's name"},
    {"track",   "Track",   UNIT_TEXT,  AT(track),   SHOW_NAME,    "Thread, stream or counter"},
    {"derived", "Derived", UNIT_BOOL,  AT(derived), SHOW_USUALLY, "Whether xpview computed it"},
    {"events",  "Events",  UNIT_COUNT, AT(events),  SHOW_ALWAYS,  "Events, or a counter's samples"},
    {"busy_ps", "Busy",    UNIT_PS,    AT(busy_ps), SHOW_ALWAYS,  "Time that any of its events covers"},
};
#undef AT

#define AT(member) offsetof(struct event_row, member)
static const struct column event_columns[] = {
    {"host",        "Host",     UNIT_TEXT,   AT(host),        SHOW_IF_WIDE, "Host name"},
    {"process",     "Process",  UNIT_TEXT,   AT(process),     SHOW_USUALLY, "The plane's name"},
    {"track",       "Track",    UNIT_TEXT,   AT(track),       SHOW_USUALLY, "Thread or stream"},
    {"derived",     "Derived",  UNIT_BOOL,   AT(derived),     SHOW_NEVER,   "Whether xpview computed its track"},
    {"name",        "Name",     UNIT_TEXT,   AT(name),        SHOW_NAME,    "Event name"},
    {"start_ps",    "Start",    UNIT_MOMENT, AT(start_ps),    SHOW_ALWAYS,  "From the start of the profile"},
    {"duration_ps", "Duration", UNIT_PS,     AT(duration_ps), SHOW_ALWAYS,  "Of the whole event; 0 for an instant"},
    {"self_ps",     "Self",     UNIT_PS,     AT(self_ps),     SHOW_IF_WIDE, "Duration less the events inside it"},
    {"depth",       "Depth",    UNIT_INDEX,  AT(depth),       SHOW_IF_WIDE, "Events around it"},
};
#undef AT

#define AT(member) offsetof(struct name_stats, member)
static const struct column stats_columns[] = {
    {"name",     "Name",   UNIT_TEXT,  AT(name),     SHOW_NAME,    "Event name"},
    {"count",    "Count",  UNIT_COUNT, AT(count),    SHOW_ALWAYS,  "Events that touch the range"},
    {"total_ps", "Total",  UNIT_PS,    AT(total_ps), SHOW_ALWAYS,  "Their time inside the range"},
    {"self_ps",  "Self",   UNIT_PS,    AT(self_ps),  SHOW_ALWAYS,  "The same, less the events inside them"},
    {"min_ps",   "Min",    UNIT_PS,    AT(min_ps),   SHOW_IF_WIDE, "Shortest whole event"},
    {"p50_ps",   "Median", UNIT_PS,    AT(p50_ps),   SHOW_USUALLY, "Median, by nearest rank"},
    {"p95_ps",   "95%",    UNIT_PS,    AT(p95_ps),   SHOW_IF_WIDE, "95th percentile"},
    {"p99_ps",   "99%",    UNIT_PS,    AT(p99_ps),   SHOW_IF_WIDE, "99th percentile"},
    {"max_ps",   "Max",    UNIT_PS,    AT(max_ps),   SHOW_USUALLY, "Longest whole event"},
};
#undef AT

#define AT(member) offsetof(struct diagnostic_row, member)
static const struct column diagnostic_columns[] = {
    {"severity", "Severity", UNIT_TEXT,  AT(severity_name), SHOW_ALWAYS,  "error, warning or note"},
    {"code",     "Code",     UNIT_TEXT,  AT(is.code),       SHOW_USUALLY, "A stable name for the kind of problem"},
    {"count",    "Count",    UNIT_COUNT, AT(is.count),      SHOW_ALWAYS,  "How often it occurred"},
    {"message",  "Message",  UNIT_TEXT,  AT(is.message),    SHOW_NAME,    "What happened"},
    {"advice",   "To try",   UNIT_TEXT,  AT(advice),        SHOW_IF_WIDE, "The likely cause, and how to capture again"},
};
#undef AT

#define AT(member) offsetof(struct figure, member)
static const struct column figure_columns[] = {
    {"item",   "Item",   UNIT_TEXT, AT(item),   SHOW_ALWAYS, "What the figure is about"},
    {"key",    "Key",    UNIT_TEXT, AT(key),    SHOW_NEVER,  "A stable name, which ends in the unit of the amount"},
    {"label",  "Figure", UNIT_TEXT, AT(label),  SHOW_ALWAYS, "The same, for people"},
    {"value",  "Value",  UNIT_TEXT, AT(value),  SHOW_NAME,   "As people read it"},
    {"amount", "Amount", UNIT_REAL, AT(amount), SHOW_NEVER,  "As a number, if it is one"},
};
#undef AT
/* clang-format on */

static struct evidence track_evidence(const struct table *table, size_t index)
{
    struct scoped_track of = ((const struct track_row *)table->rows)[index].of;

    return (struct evidence){.host = of.host, .track = of.track, .event = {0, 0}};
}

static void build_tracks(struct request *request, struct table *table)
{
    struct track_rows rows = tracks_compute(request);

    table_set_rows(table, rows.items, rows.count);
    table->evidence = track_evidence;
}

static void fill_event(const struct table *table, size_t index, void *row)
{
    struct event_row event;

    _Static_assert(sizeof event <= sizeof(struct row_buffer), "a row must fit its buffer");
    event_list_row(table->result, index, &event);
    memcpy(row, &event, sizeof event);
}

static struct evidence event_evidence(const struct table *table, size_t index)
{
    const struct event_list *list = table->result;
    struct scoped_track of = list->tracks.items[list->items[index].track];

    return (struct evidence){.host = of.host, .track = of.track, .event = list->items[index].ref};
}

static const char *event_name(const struct table *table, size_t index)
{
    struct evidence event = event_evidence(table, index);

    return track_label(event.track, event.event)->name;
}

static void build_events(struct request *request, struct table *table)
{
    struct event_list *list = arena_new(request->arena, struct event_list, 1);

    *list = events_compute(request);
    table->result = list;
    table->row_count = list->count;
    table->fill = fill_event;
    table->name_at = event_name;
    table->evidence = event_evidence;
}

static struct evidence name_evidence(const struct table *table, size_t index)
{
    return (struct evidence){.event_name = table_name(table, index)};
}

static void build_stats(struct request *request, struct table *table)
{
    struct stats stats = stats_compute(request);

    table_set_rows(table, stats.items, stats.count);
    table->evidence = name_evidence;
}

static void build_diagnostics(struct request *request, struct table *table)
{
    struct diagnostic_rows rows = diagnostics_compute(request->run, request->arena);

    table_set_rows(table, rows.items, rows.count);
    table_filter(table, &request->filter.filter, request->arena);
    table->form = FORM_SENTENCES;
    table->note = rows.count ? NULL : "the profiler reported no problem, and nothing needed repair";
}

static void build_overview(struct request *request, struct table *table)
{
    VEC(struct figure) all = {0};

    overview_prepare(request);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        struct figures figures = overview_section(request, section);

        for (size_t i = 0; i < figures.all.count; i++)
            vec_push(&all, figures.all.items[i]);
    }
    arena_adopt(request->arena, all.items);
    table_set_rows(table, all.items, all.count);
    table->form = FORM_FIGURES;
}

const struct report tracks_report =
    REPORT("tracks", "Threads, streams and derived tracks", track_columns, build_tracks, .obeys = OP_SCOPE);
const struct report events_report =
    REPORT("events", "Every timed event", event_columns, build_events, .obeys = OP_SCOPE);
const struct report stats_report = REPORT("stats", "Count, time and spread of events by name", stats_columns,
                                          build_stats, .obeys = OP_SCOPE, .needs = NEEDS_NAMES);
const struct report diagnostics_report =
    REPORT("diagnostics", "The profiler's warnings, and what was repaired", diagnostic_columns, build_diagnostics,
           .obeys = BY_NAME, .summaries = SERVE_ALWAYS);
const struct report overview_report =
    REPORT("overview", "The headline figures", figure_columns, build_overview,
           .obeys = OP_SCOPE | BY_ALLOCATOR | BY_MEMORY_SPACE | WITH_PEAKS | WITH_PATTERNS, .summaries = SERVE_UNCUT);
