/* The tables about code: HLO text, source lines and Python stacks. */
#include "analysis/memory/source_lines.h"
#include "analysis/ops/code_tree.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct listing_line, member)
static const struct column line_columns[] = {
    {"program",     "Program",     UNIT_TEXT,  AT(program),       SHOW_NEVER,   "name(id)"},
    {"computation", "Computation", UNIT_TEXT,  AT(computation),   SHOW_NEVER,   "That the line is in"},
    {"name",        "Name",        UNIT_TEXT,  AT(name),          SHOW_NEVER,   "Of the instruction; null for a computation's heading"},
    {"opcode",      "Opcode",      UNIT_TEXT,  AT(opcode),        SHOW_NEVER,   "Such as fusion"},
    {"occurrences", "Runs",        UNIT_COUNT, AT(occurrences),   SHOW_NEVER,   "Runs on all devices"},
    {"flops",       "FLOPs",       UNIT_FLOPS, AT(flops),         SHOW_NEVER,   "Of one run"},
    {"bytes",       "Bytes",       UNIT_TRAFFIC, AT(bytes),       SHOW_NEVER,   "Of one run, were it not fused"},
    {"self_ps",     "Time",        UNIT_PS,    AT(self_ps),       SHOW_USUALLY, "Self time, summed over devices"},
    {"time_share",  "Share",       UNIT_SHARE, AT(time_share),    SHOW_USUALLY, "Of its program's time"},
    {"text",        "HLO",         UNIT_TEXT,  AT(text),          SHOW_NAME,    "The line of HLO"},
    {"provenance",  "Provenance",  UNIT_TEXT,  AT(op.provenance), SHOW_NEVER,   "The framework op that it came from"},
    {"source",      "Source",      UNIT_TEXT,  AT(op.source),     SHOW_NEVER,   "file:line"},
};
#undef AT

#define AT(member) offsetof(struct source_line, member)
static const struct column source_columns[] = {
    {"source",        "Source",  UNIT_TEXT,  AT(source),        SHOW_NAME,    "file:line"},
    {"file",          "File",    UNIT_TEXT,  AT(file),          SHOW_NEVER,   "As the profile has it"},
    {"line",          "Line",    UNIT_INDEX, AT(line),          SHOW_NEVER,   "From 1"},
    {"self_ps",       "Time",    UNIT_PS,    AT(self_ps),       SHOW_ALWAYS,  "Self time of its ops, summed over devices"},
    {"time_share",    "Share",   UNIT_SHARE, AT(time_share),    SHOW_ALWAYS,  "Of all op time"},
    {"peak_bytes",    "Memory",  UNIT_BYTES, AT(peak_bytes),    SHOW_ALWAYS,  "The most that its buffers take at once"},
    {"at_peak_bytes", "At peak", UNIT_BYTES, AT(at_peak_bytes), SHOW_USUALLY, "What they take when their program peaks"},
    {"ops",           "Ops",     UNIT_COUNT, AT(ops),           SHOW_USUALLY, "Ops that ran"},
};
#undef AT

#define AT(member) offsetof(struct code_row, member)
static const struct column code_columns[] = {
    {"depth",      "Depth",      UNIT_INDEX, AT(tree.depth), SHOW_NEVER,   "0 for the root"},
    {"name",       "Name",       UNIT_TEXT,  AT(name),       SHOW_NAME,    "A frame, a name scope, a type or an op"},
    {"time_ps",    "Time",       UNIT_PS,    AT(time_ps),    SHOW_ALWAYS,  "Self time of the ops under it"},
    {"time_share", "Share",      UNIT_SHARE, AT(time_share), SHOW_ALWAYS,  "Of the root's time"},
    {"flops",      "FLOPs",      UNIT_FLOPS, AT(flops),      SHOW_USUALLY, "Of all runs; of a tfprof node, of one"},
    {"parameters", "Parameters", UNIT_COUNT, AT(parameters), SHOW_USUALLY, "Elements of trainable variables (tfprof)"},
    {"bytes",      "Memory",     UNIT_BYTES, AT(bytes),      SHOW_USUALLY, "Requested in a step (tfprof)"},
    {"source",     "Source",     UNIT_TEXT,  AT(source),     SHOW_NEVER,   "file:line of a frame"},
};
#undef AT
/* clang-format on */

static struct evidence line_evidence(const struct table *table, size_t index)
{
    const struct listing_line *line = (const struct listing_line *)table->rows + index;

    return (struct evidence){.op = !line->node ? NULL
                                   : line->row ? &line->row->op
                                               : &line->op,
                             .ran_as = line->runner ? &line->runner->op : NULL,
                             .never_ran = !line->runner};
}

struct table listing_table(struct listing *listing, struct arena *arena)
{
    struct table table = {
        .columns = line_columns, .column_count = COUNT(line_columns), .form = FORM_LINES, .evidence = line_evidence};

    arena_adopt(arena, listing->lines.items);
    table_set_rows(&table, listing->lines.items, listing->lines.count);
    /* The op table is in order of time. */
    for (size_t i = 0; i < listing->lines.count; i++) {
        const struct op_row *row = listing->lines.items[i].row, *longest = listing->lines.items[table.first_row].row;

        table.first_row = row && (!longest || row < longest) ? i : table.first_row;
    }
    table.note = listing->note || table.row_count ? listing->note : "no instruction matches the filter";
    return table;
}

static void build_hlo(struct request *request, struct table *table)
{
    struct listing listing = listing_begin(request);

    for (size_t i = 0; i < listing.program_count; i++)
        listing_add(&listing, &listing.programs[i], request);
    *table = listing_table(&listing, request->arena);
}

static struct evidence source_evidence(const struct table *table, size_t index)
{
    const struct source_line *line = (const struct source_line *)table->rows + index;

    return (struct evidence){.host = line->host, .op = line->op, .source = line->source};
}

static void build_source(struct request *request, struct table *table)
{
    struct source_lines lines = source_lines_compute(request);

    table_set_rows(table, lines.items, lines.count);
    table->note = lines.note;
    table->evidence = source_evidence;
}

static struct evidence code_evidence(const struct table *table, size_t index)
{
    const struct code_row *row = (const struct code_row *)table->rows + index;

    return (struct evidence){.host = row->host,
                             .op = row->op,
                             .source = row->source,
                             .stands_for_many = index + 1 < table->row_count && row[1].tree.depth > row->tree.depth};
}

static void build_code(struct request *request, struct table *table)
{
    struct code_tree tree = code_tree_compute(request);
    enum grouping grouping = request->query.grouping;

    table_set_rows(table, tree.rows, tree.count);
    table->is_tree = true;
    table->size_key = "time_ps";
    table->nests_calls = true;
    table->note = tree.count && (grouping == GROUP_BY_PASS || grouping == GROUP_BY_SHAPE || grouping == GROUP_BY_CLASS)
                      ? arena_printf(request->arena, "the code report ignores --group-by %s", grouping_names[grouping])
                      : tree.note;
    table->evidence = code_evidence;
}

const struct report code_report =
    REPORT("code", "The ops by Python stack (--group-by: provenance, category)", code_columns, build_code,
           .obeys = PROGRAM_SCOPE | WITH_GROUPING, .summaries = SERVE_UNCUT, .needs = NEEDS_OPS);
const struct report hlo_report =
    REPORT("hlo", "Programs as HLO text, with each instruction's time", line_columns, build_hlo, .obeys = OP_SCOPE);
const struct report source_report = REPORT("source", "Time and peak memory of each source line", source_columns,
                                           build_source, .obeys = OP_SCOPE | BY_MEMORY_SPACE);
