/* The tables about what decides a step's length, and what would shorten it. */
#include "analysis/path/critical_path.h"
#include "analysis/path/launches.h"
#include "analysis/path/path_tree.h"
#include "analysis/path/what_if.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct path_row, member)
static const struct column path_columns[] = {
    {"host",        "Host",   UNIT_TEXT,   AT(host_name),   SHOW_IF_WIDE, "The path may cross to another"},
    {"step",        "Step",   UNIT_INDEX,  AT(step),        SHOW_ALWAYS,  "Its rows add up to its length"},
    {"start_ps",    "Start",  UNIT_MOMENT, AT(start_ps),    SHOW_USUALLY, "Where the row before it ends"},
    {"duration_ps", "Length", UNIT_PS,     AT(duration_ps), SHOW_ALWAYS,  "Without any waiting"},
    {"kind",        "Kind",   UNIT_TEXT,   AT(kind),        SHOW_ALWAYS,  "compute, collective, transfer, launch, host; or idle, which nothing explains"},
    {"name",        "Name",   UNIT_TEXT,   AT(name),        SHOW_NAME,    "The kernel, the op or the innermost call"},
    {"class",       "Class",  UNIT_TEXT,   AT(op_class),    SHOW_IF_WIDE, "What the work does"},
    {"op",          "Op",     UNIT_TEXT,   AT(op_name),     SHOW_NEVER,   "That the work counts under"},
    {"track",       "Track",  UNIT_TEXT,   AT(track_name),  SHOW_IF_WIDE, "The thread or the stream"},
};
#undef AT

#define AT(member) offsetof(struct path_node, member)
static const struct column path_tree_columns[] = {
    {"depth",       "Depth",     UNIT_INDEX, AT(tree.depth), SHOW_NEVER,   "0 for a kind"},
    {"name",        "On the path", UNIT_TEXT, AT(name),      SHOW_NAME,    "A kind, a class, and an op or a call"},
    {"step_ps",     "A step",    UNIT_PS,    AT(step_ps),    SHOW_ALWAYS,  "Its mean time on a step's path"},
    {"time_share",  "Share",     UNIT_SHARE, AT(share),      SHOW_ALWAYS,  "Of the path"},
    {"occurrences", "Stretches", UNIT_COUNT, AT(count),      SHOW_USUALLY, "In all steps"},
    {"speedup",     "Pattern",   UNIT_TEXT,  AT(speedup),    SHOW_NEVER,   "That stands for it in --speedup"},
};
#undef AT

#define AT(member) offsetof(struct what_if_row, member)
static const struct column what_if_columns[] = {
    {"kind",              "Steps",       UNIT_TEXT,  AT(kind),              SHOW_USUALLY, "The kind of step"},
    {"change",            "With",        UNIT_TEXT,  AT(change),            SHOW_NAME,    "The speedups, or a usual cure"},
    {"before_ps",         "Before",      UNIT_PS,    AT(before_ps),         SHOW_USUALLY, "The median step, as measured"},
    {"after_ps",          "After",       UNIT_PS,    AT(after_ps),          SHOW_ALWAYS,  "The median step, as replayed"},
    {"saved_ps",          "Saved",       UNIT_PS,    AT(saved_ps),          SHOW_ALWAYS,  "The difference"},
    {"saved_share",       "Share",       UNIT_SHARE, AT(saved_share),       SHOW_ALWAYS,  "Of the step before"},
    {"limit",             "Then",        UNIT_TEXT,  AT(limit),             SHOW_ALWAYS,  "The kind that fills most of the new path"},
    {"limit_share",       "Of path",     UNIT_SHARE, AT(limit_share),       SHOW_IF_WIDE, "How much of it"},
    {"limit_name",        "Most of all", UNIT_TEXT,  AT(limit_name),        SHOW_IF_WIDE, "Its longest op or call"},
    {"unexplained_share", "Unexplained", UNIT_SHARE, AT(unexplained_share), SHOW_IF_WIDE, "Of the new path; the replay keeps it fixed"},
    {"steps",             "Replayed",    UNIT_COUNT, AT(steps),             SHOW_IF_WIDE, "Steps that the medians are of"},
    {"speedup",           "Speedup",     UNIT_TEXT,  AT(speedups),          SHOW_NEVER,   "The same for --speedup"},
};
#undef AT

#define AT(member) offsetof(struct launch_row, member)
static const struct column launch_columns[] = {
    {"name",         "Kernel",   UNIT_TEXT,  AT(name),         SHOW_NAME,    "Or a copy, or a TPU's program"},
    {"occurrences",  "Runs",     UNIT_COUNT, AT(occurrences),  SHOW_ALWAYS,  "On all devices"},
    {"delay_p50_ps", "Delay",    UNIT_PS,    AT(delay_p50_ps), SHOW_ALWAYS,  "The median, from the end of its launch to its start"},
    {"delay_max_ps", "Longest",  UNIT_PS,    AT(delay_max_ps), SHOW_ALWAYS,  "Of those delays"},
    {"queued_max",   "Queued",   UNIT_COUNT, AT(queued_max),   SHOW_ALWAYS,  "The most work that was launched and not started on its stream, at one of its launches"},
    {"call_p50_ps",  "Call",     UNIT_PS,    AT(call_p50_ps),  SHOW_USUALLY, "The median length of its launch"},
    {"launched",     "Launches", UNIT_COUNT, AT(launched),     SHOW_IF_WIDE, "Runs whose launch is in the capture"},
};
#undef AT
/* clang-format on */

static struct evidence path_evidence(const struct table *table, size_t index)
{
    const struct path_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host,
                             .op = row->op,
                             .event_name = row->names_event ? row->name : NULL,
                             .has_range = true,
                             .events_first = true,
                             .range = range_shift(row->span, row->host->offset_ps)};
}

static void build_path(struct request *request, struct table *table)
{
    struct path_table path = critical_path_compute(request, MOST_GRAPHED_EVENTS, UNKNOWN);

    table_set_rows(table, path.rows, path.count);
    table_filter(table, &request->filter.filter, request->arena);
    table->headline = path.headline;
    table->note = path.note;
    table->evidence = path_evidence;
}

static struct evidence path_tree_evidence(const struct table *table, size_t index)
{
    const struct path_node *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host,
                             .op = row->op,
                             .event_name = row->event_name,
                             .speedup = row->speedup,
                             .has_range = true,
                             .events_first = true,
                             .range = range_shift(row->longest, row->host->offset_ps)};
}

static void build_path_tree(struct request *request, struct table *table)
{
    struct path_tree tree = path_tree_compute(request);

    table_set_rows(table, tree.rows, tree.count);
    table->is_tree = true;
    table->size_key = "step_ps";
    table->headline = tree.headline;
    table->note = tree.note;
    table->evidence = path_tree_evidence;
}

static void build_what_if(struct request *request, struct table *table)
{
    struct what_if_table answers = what_if_compute(request);

    table_set_rows(table, answers.rows, answers.count);
    table->headline = answers.headline;
    table->note = answers.note;
}

static struct evidence launch_evidence(const struct table *table, size_t index)
{
    const struct launch_row *row = table_row(table, index, NULL);

    return (struct evidence){
        .host = row->host, .track = row->track, .event = row->event, .event_name = row->name, .events_first = true};
}

static void build_launches(struct request *request, struct table *table)
{
    struct launch_table launches = launches_compute(request);

    table_set_rows(table, launches.rows, launches.count);
    table->headline = launches.headline;
    table->note = launches.note;
    table->evidence = launch_evidence;
}

#define STEP_SCOPE ((PROGRAM_SCOPE & ~BY_NAME) | WITH_PATTERNS)

const struct report critical_path_report = REPORT("critical-path", "The chain that decides each step's length",
                                                  path_columns, build_path, .obeys = STEP_SCOPE | BY_NAME);
const struct report path_tree_report = REPORT("path-tree", "The critical path by kind, class and op (--speedup)",
                                              path_tree_columns, build_path_tree, .obeys = STEP_SCOPE | WITH_SPEEDUPS);
const struct report what_if_report = REPORT("what-if", "The step's length if some work were faster (--speedup)",
                                            what_if_columns, build_what_if, .obeys = STEP_SCOPE | WITH_SPEEDUPS);
const struct report launches_report = REPORT("launches", "The delay from launch to start, and the queue's depth",
                                             launch_columns, build_launches, .obeys = OP_SCOPE);
