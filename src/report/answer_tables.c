/* The tables that say why: findings, gaps, stragglers and diffs. */
#include "analysis/comms/stragglers.h"
#include "analysis/diff/class_changes.h"
#include "analysis/diff/memory_diff.h"
#include "analysis/diff/role_changes.h"
#include "analysis/findings/findings_by_kind.h"
#include "analysis/steps/gaps.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct finding, member)
static const struct column finding_columns[] = {
    {"rank",           "Rank",     UNIT_INDEX, AT(rank),           SHOW_IF_WIDE, "From 1; unexplained time comes last"},
    {"kind",           "Kind",     UNIT_TEXT,  AT(kind),           SHOW_ALWAYS,  "input, compile, checkpoint, straggler, collective, offload, transfer, donation, sync, dispatch, launch, host, precision, layout, low-utilization, outlier or unexplained"},
    {"recoverable_ps", "To save",  UNIT_PS,    AT(recoverable_ps), SHOW_ALWAYS,  "What its cure would save each step; no other finding claims this time"},
    {"step_share",     "Share",    UNIT_SHARE, AT(step_share),     SHOW_ALWAYS,  "Of the mean step; with no steps, of the capture"},
    {"message",        "What to try", UNIT_TEXT, AT(message),      SHOW_NAME,    "One sentence"},
    {"evidence",       "Evidence", UNIT_TEXT,  AT(evidence),       SHOW_IF_WIDE, "Options that show it"},
    {"basis",          "Basis",    UNIT_TEXT,  AT(basis),          SHOW_USUALLY, "A replay of the cure; or an upper bound, the time that the fault takes"},
};
#undef AT

#define AT(member) offsetof(struct gap_row, member)
static const struct column gap_columns[] = {
    {"depth",      "Depth",     UNIT_INDEX, AT(tree.depth), SHOW_NEVER,   "0 for a kind of activity"},
    {"name",       "The host was", UNIT_TEXT, AT(name),     SHOW_NAME,    "An activity, then calls as they nest"},
    {"step_ps",    "A step",    UNIT_PS,    AT(step_ps),    SHOW_ALWAYS,  "Idle time of each step and device"},
    {"idle_share", "Share",     UNIT_SHARE, AT(idle_share), SHOW_ALWAYS,  "Of all idle time"},
    {"total_ps",   "Total",     UNIT_PS,    AT(total_ps),   SHOW_USUALLY, "Summed over steps and devices"},
    {"count",      "Count",     UNIT_COUNT, AT(count),      SHOW_IF_WIDE, "Stretches of idle time, or calls, for each device"},
    {"longest_ps", "Longest",   UNIT_PS,    AT(longest_ps), SHOW_USUALLY, "The longest stretch, or the most idle time in one call; Enter goes there"},
    {"inferred",   "Inferred",  UNIT_BOOL,  AT(inferred),   SHOW_NEVER,   "Always: the two only happened at once"},
};
#undef AT

#define AT(member) offsetof(struct lateness, member)
static const struct column straggler_columns[] = {
    {"host",            "Host",       UNIT_TEXT,  AT(host_name),       SHOW_NAME,    "Host name"},
    {"late_ps",         "Late",       UNIT_PS,    AT(late_ps),         SHOW_ALWAYS,  "Behind the first host to reach a collective, for each step"},
    {"late_steps",      "Steps",      UNIT_COUNT, AT(late_steps),      SHOW_USUALLY, "In which it is late"},
    {"doing",           "Meanwhile",  UNIT_TEXT,  AT(doing),           SHOW_ALWAYS,  "What it did that the first host did not, in its worst step; an inference"},
    {"clock_offset_ps", "Clock",      UNIT_PS,    AT(clock_offset_ps), SHOW_USUALLY, "Added to its wall clock to align it; unknown if that stands as it is"},
    {"worst_step",      "Worst step", UNIT_INDEX, AT(worst_step),      SHOW_IF_WIDE, "As --step takes it"},
    {"collective",      "Latest at",  UNIT_TEXT,  AT(collective),      SHOW_IF_WIDE, "The collective that Enter opens"},
};

static const struct column lateness_columns[] = {
    {"step",       "Step",      UNIT_INDEX, AT(step),       SHOW_ALWAYS,  "As --step takes it"},
    {"host",       "Host",      UNIT_TEXT,  AT(host_name),  SHOW_NAME,    "Host name"},
    {"late_ps",    "Late",      UNIT_PS,    AT(late_ps),    SHOW_ALWAYS,  "Behind the first host, summed over the step's collectives"},
    {"doing",      "Meanwhile", UNIT_TEXT,  AT(doing),      SHOW_ALWAYS,  "What it did that the first host did not; an inference"},
    {"collective", "Latest at", UNIT_TEXT,  AT(collective), SHOW_USUALLY, "The collective that Enter opens"},
};
#undef AT

#define AT(member) offsetof(struct diff_row, member)
static const struct column diff_columns[] = {
    {"depth",        "Depth",     UNIT_INDEX, AT(tree.depth),   SHOW_NEVER,   "0 unless it is in a group (--group-by)"},
    {"name",         "Op",        UNIT_TEXT,  AT(name),         SHOW_NAME,    "An op, a group, or idle time"},
    {"before_ps",    "Before",    UNIT_PS,    AT(before_ps),    SHOW_USUALLY, "Self time of each step and device"},
    {"after_ps",     "After",     UNIT_PS,    AT(after_ps),     SHOW_USUALLY, "The same"},
    {"delta_ps",     "Change",    UNIT_PS,    AT(delta_ps),     SHOW_ALWAYS,  "These add up to the change in the step"},
    {"change_share", "By",        UNIT_SHARE, AT(change_share), SHOW_IF_WIDE, "Of the time before"},
    {"verdict",      "Verdict",   UNIT_TEXT,  AT(verdict),      SHOW_ALWAYS,  "slower, faster, same, unsure, appeared or vanished"},
    {"noise_ps",     "Noise",     UNIT_PS,    AT(noise_ps),     SHOW_IF_WIDE, "The largest change that the steps' spread explains"},
    {"before_runs",  "Runs before", UNIT_REAL,  AT(before_runs),  SHOW_IF_WIDE, "Its runs in each step and device, before"},
    {"after_runs",   "Runs after", UNIT_REAL,  AT(after_runs),   SHOW_IF_WIDE, "The same, after"},
    {"class",        "Class",     UNIT_TEXT,  AT(class_name),   SHOW_IF_WIDE, "Such as matmul or attention"},
    {"category",     "Category",  UNIT_TEXT,  AT(category),     SHOW_IF_WIDE, "Such as loop fusion"},
    {"before_name",  "Was",       UNIT_TEXT,  AT(before_name),  SHOW_IF_WIDE, "Its name before"},
    {"after_name",   "Is",        UNIT_TEXT,  AT(after_name),   SHOW_NEVER,   "Its name after"},
    {"match",        "Paired by", UNIT_TEXT,  AT(match),        SHOW_IF_WIDE, "What the two have in common"},
    {"provenance",   "From",       UNIT_TEXT, AT(provenance),   SHOW_IF_WIDE, "The framework op that it came from"},
};
#undef AT

#define AT(member) offsetof(struct memory_change, member)
static const struct column memory_change_columns[] = {
    {"depth",        "Depth",  UNIT_INDEX, AT(tree.depth),   SHOW_NEVER,   "0 for a peak, 1 for what it holds"},
    {"name",         "Name",   UNIT_TEXT,  AT(name),         SHOW_NAME,    "An allocator or a plan; the origin of its buffers"},
    {"shape",        "Shape",  UNIT_TEXT,  AT(shape),        SHOW_USUALLY, "Of those buffers"},
    {"before_bytes", "Before", UNIT_BYTES, AT(before_bytes), SHOW_ALWAYS,  "At the peak"},
    {"after_bytes",  "After",  UNIT_BYTES, AT(after_bytes),  SHOW_ALWAYS,  "The same"},
    {"delta_bytes",  "Change", UNIT_BYTES, AT(delta_bytes),  SHOW_ALWAYS,  "A peak's is the sum of those under it"},
    {"change_share", "By",     UNIT_SHARE, AT(change_share), SHOW_IF_WIDE, "Of the size before"},
};
#undef AT
/* clang-format on */

struct evidence finding_evidence(const struct finding *finding)
{
    return (struct evidence){.host = finding->host,
                             .op = finding->op,
                             .speedup = finding->remedy.removed,
                             .pane = finding->op ? NULL : finding->pane,
                             .has_step = finding->step != UNKNOWN,
                             .step = finding->step};
}

static struct evidence findings_evidence(const struct table *table, size_t index)
{
    return finding_evidence(table_row(table, index, NULL));
}

static void build_findings(struct request *request, struct table *table)
{
    struct findings findings = findings_by_kind(request);

    table_set_rows(table, findings.rows, findings.count);
    table->note = !findings.note && *request->query.scope.filter
                      ? "the filter narrows only the findings about ops; the rest are of whole steps"
                      : findings.note;
    table->form = FORM_SENTENCES;
    table->evidence = findings_evidence;
}

static struct evidence gap_evidence(const struct table *table, size_t index)
{
    const struct gap_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host,
                             .track = row->track,
                             .event = row->event,
                             .has_range = true,
                             .range = range_shift(row->longest, row->host->offset_ps)};
}

static void build_gaps(struct request *request, struct table *table)
{
    struct gap_table gaps = gaps_compute(request);

    table_set_rows(table, gaps.rows, gaps.count);
    table->is_tree = true;
    table->size_key = "total_ps";
    table->nests_calls = true;
    table->headline = gaps.count ? gaps.headline : NULL;
    table->note = gaps.note;
    table->evidence = gap_evidence;
}

static struct evidence lateness_evidence(const struct table *table, size_t index)
{
    const struct lateness *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .met_host = row->first, .has_range = row->first, .range = row->meeting};
}

static void build_stragglers(struct request *request, struct table *table)
{
    struct stragglers *late = arena_new(request->arena, struct stragglers, 1);

    *late = stragglers_compute(request);
    table_set_rows(table, late->hosts, late->host_count);
    table->result = late;
    table->headline = late->headline;
    table->note = late->note;
    table->evidence = lateness_evidence;
}

static void build_lateness(struct request *request, struct table *table)
{
    build_stragglers(request, table);

    const struct stragglers *late = table->result;

    table_set_rows(table, late->cells, late->host_count * late->step_count);
    for (size_t i = 0; i < table->row_count; i++)
        table->first_row = late->cells[i].late_ps > late->cells[table->first_row].late_ps ? i : table->first_row;
}

static bool is_idle(const struct diff_row *row)
{
    return row->match && equals(row->match, "idle");
}

static struct evidence diff_evidence(const struct table *table, size_t index)
{
    const struct diff_row *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .op = row->op, .pane = is_idle(row) ? "gaps" : NULL};
}

static bool is_sure(const struct diff_row *row)
{
    return !is_one_of(row->verdict, "same unsure");
}

/* Idle time often only moves from one cause to another. It is the news if in all it changed more than any op did,
 * and as surely. */
static size_t largest_change(const struct diff *diff)
{
    const struct diff_row *rows = diff->rows;
    double idle_ps = 0;
    size_t op = 0;

    for (size_t i = 0; i < diff->count; i++)
        idle_ps += !rows[i].tree.depth && is_idle(&rows[i]) ? (double)rows[i].delta_ps : 0;
    while (op < diff->count && is_idle(&rows[op]))
        op++;
    if (op == diff->count)
        return 0;
    return fabs(idle_ps) > fabs((double)rows[op].delta_ps) && is_sure(rows) >= is_sure(&rows[op]) ? 0 : op;
}

static const char *followed_by(const char *sentence, const char *next, struct arena *arena)
{
    return sentence && next ? arena_printf(arena, "%s %s", sentence, next) : sentence;
}

static void build_diff(struct request *request, struct table *table)
{
    struct diff *diff = arena_new(request->arena, struct diff, 1);
    const char *memory = request->run->baseline ? memory_diff_compute(request).headline : NULL;

    *diff = diff_compute(request);
    table_set_rows(table, diff->rows, diff->count);
    table->result = diff;
    table->first_row = largest_change(diff);
    table->is_tree = true;
    table->size_key = "after_ps";
    table->before_key = "before_ps";
    table->headline = followed_by(diff->headline, class_changes_describe(diff, request->arena), request->arena);
    table->headline = followed_by(table->headline, memory, request->arena);
    table->note = diff->note;
    table->evidence = diff_evidence;
}

static void build_memory_diff(struct request *request, struct table *table)
{
    struct memory_diff diff = memory_diff_compute(request);

    table_set_rows(table, diff.rows, diff.count);
    table->is_tree = true;
    table->size_key = "after_bytes";
    table->before_key = "before_bytes";
    table->headline = followed_by(diff.headline, role_changes_describe(request, &diff), request->arena);
    table->note = diff.note;
}

const struct report findings_report =
    REPORT("findings", "What would recover the most time in a step", finding_columns, build_findings,
           .obeys = OP_SCOPE | WITH_PEAKS | WITH_PATTERNS, .summaries = SERVE_UNCUT);
const struct report gaps_report = REPORT("gaps", "Idle time, by what the host was doing", gap_columns, build_gaps,
                                         .obeys = PROGRAM_SCOPE | WITH_PATTERNS);
const struct report stragglers_report = REPORT("stragglers", "Which host the others wait for", straggler_columns,
                                               build_stragglers, .obeys = HOST_SCOPE, .summaries = SERVE_ALWAYS);
const struct report lateness_report = REPORT("lateness", "How late each host is in each step", lateness_columns,
                                             build_lateness, .obeys = HOST_SCOPE, .summaries = SERVE_ALWAYS);
const struct report diff_report = REPORT(
    "diff", "A step against the median one, or a run against another", diff_columns, build_diff,
    .obeys = OP_SCOPE | BY_ALLOCATOR | BY_MEMORY_SPACE | WITH_GROUPING | WITH_PATTERNS, .summaries = SERVE_UNCUT);
const struct report memory_diff_report =
    REPORT("diff-memory", "A run's peak memory against another's", memory_change_columns, build_memory_diff,
           .obeys = PROGRAM_SCOPE | BY_SHAPE | BY_ALLOCATOR | BY_MEMORY_SPACE);
