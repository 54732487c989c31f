#include "analysis/diff/layer_diff.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct layer_change, member)
static const struct column layer_change_columns[] = {
    {"depth",         "Depth",   UNIT_INDEX, AT(tree.depth),    SHOW_NEVER,   "0 for a layer, 1 for a place in it"},
    {"position",      "At",      UNIT_INDEX, AT(position),      SHOW_IF_WIDE, "In the later run's layer, from 0"},
    {"name",          "Op",      UNIT_TEXT,  AT(name),          SHOW_NAME,    "The later run's kernel or op, if it has one here"},
    {"class",         "Class",   UNIT_TEXT,  AT(class_name),    SHOW_ALWAYS,  "What it does"},
    {"before_ps",     "Before",  UNIT_PS,    AT(before_ps),     SHOW_USUALLY, "In one layer, on one device"},
    {"after_ps",      "After",   UNIT_PS,    AT(after_ps),      SHOW_USUALLY, "The same"},
    {"delta_ps",      "Change",  UNIT_PS,    AT(delta_ps),      SHOW_ALWAYS,  "These add up to the change in the layer"},
    {"change_share",  "By",      UNIT_SHARE, AT(change_share),  SHOW_IF_WIDE, "Of the time before"},
    {"verdict",       "Verdict", UNIT_TEXT,  AT(verdict),       SHOW_ALWAYS,  "slower, faster, same, unsure, appeared or vanished"},
    {"step_delta_ps", "A step",  UNIT_PS,    AT(step_delta_ps), SHOW_IF_WIDE, "The change over all layers of a step"},
    {"before_name",   "Was",     UNIT_TEXT,  AT(before_name),   SHOW_IF_WIDE, "What ran here before"},
};
#undef AT
/* clang-format on */

static struct evidence layer_change_evidence(const struct table *table, size_t index)
{
    const struct layer_change *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .op = row->op};
}

static void build_layer_diff(struct request *request, struct table *table)
{
    struct layer_diff diff = layer_diff_compute(request);

    table_set_rows(table, diff.rows, diff.count);
    table->is_tree = true;
    table->size_key = "after_ps";
    table->before_key = "before_ps";
    table->headline = diff.headline;
    table->note = diff.note;
    table->evidence = layer_change_evidence;
}

const struct report layer_diff_report =
    REPORT("diff-layers", "A run's layer against another's, place by place", layer_change_columns, build_layer_diff,
           .obeys = OP_SCOPE, .summaries = SERVE_UNCUT);
