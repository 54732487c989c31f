#include "analysis/layers/layer_words.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct layer_row, member)
static const struct column layer_columns[] = {
    {"block",         "Block",    UNIT_INDEX, AT(block),         SHOW_USUALLY, "From 0, the one with most time first"},
    {"kind",          "Steps",    UNIT_TEXT,  AT(kind),          SHOW_IF_WIDE, "The kind of step that the block is in"},
    {"pass",          "Pass",     UNIT_TEXT,  AT(pass),          SHOW_USUALLY, "forward or backward, in a step that has both"},
    {"repeats",       "Repeats",  UNIT_COUNT, AT(repeats),       SHOW_IF_WIDE, "Of the block, in one step"},
    {"position",      "At",       UNIT_INDEX, AT(position),      SHOW_ALWAYS,  "In the block, from 0"},
    {"name",          "Op",       UNIT_TEXT,  AT(is.name),       SHOW_NAME,    "The kernel or op, in a typical layer"},
    {"short_name",    "Short name", UNIT_TEXT, AT(short_name),   SHOW_NEVER,   "At most 48 characters of a kernel's name"},
    {"class",         "Class",    UNIT_TEXT,  AT(class_name),    SHOW_ALWAYS,  "What it does"},
    {"mean_ps",       "Mean",     UNIT_PS,    AT(mean_ps),       SHOW_ALWAYS,  "For each repeat, on one device"},
    {"layer_share",   "Of layer", UNIT_SHARE, AT(layer_share),   SHOW_ALWAYS,  "Of its block's time"},
    {"total_ps",      "Total",    UNIT_PS,    AT(is.total_ps),   SHOW_IF_WIDE, "Summed over repeats, steps and devices"},
    {"time_share",    "Share",    UNIT_SHARE, AT(time_share),    SHOW_IF_WIDE, "Of all op time in the steps"},
    {"slowest_ps",    "Slowest",  UNIT_PS,    AT(slowest_ps),    SHOW_IF_WIDE, "Its mean in the layer where that is longest"},
    {"slowest_layer", "In",       UNIT_TEXT,  AT(slowest_layer), SHOW_IF_WIDE, "That layer"},
    {"runs",          "Runs",     UNIT_REAL,  AT(runs),          SHOW_IF_WIDE, "For each repeat; under 1 if some layers lack it"},
    {"varies",        "Varies",   UNIT_BOOL,  AT(is.varies),     SHOW_IF_WIDE, "Whether some layers run another kernel of its class here"},
    {"op",            "Launched by", UNIT_TEXT, AT(op_name),     SHOW_IF_WIDE, "The op of a kernel, in a typical layer"},
};
#undef AT
/* clang-format on */

static struct evidence layer_evidence(const struct table *table, size_t index)
{
    const struct layer_row *row = table_row(table, index, NULL);

    return (struct evidence){
        .host = row->is.host, .op = row->is.op, .event_name = row->is.name, .stands_for_many = true};
}

static void build_layers(struct request *request, struct table *table)
{
    struct layer_table *layers = arena_new(request->arena, struct layer_table, 1);

    *layers = layers_compute(request);
    table_set_rows(table, layers->rows.items, layers->rows.count);
    for (size_t i = 0; i < layers->rows.count && !layers->rows.items[i].block; i++)
        if (layers->rows.items[i].mean_ps > layers->rows.items[table->first_row].mean_ps)
            table->first_row = i;
    table->note = layers->note;
    table->headline = layers_headline(layers, request->arena);
    table->result = layers;
    table->evidence = layer_evidence;
}

const struct report layers_report = REPORT("layers", "The ops of one layer of the model, in order", layer_columns,
                                           build_layers, .obeys = OP_SCOPE, .summaries = SERVE_UNCUT);
