#include "export/stacks.h"

#include <stdlib.h>

#include "analysis/memory/holdings.h"
#include "model/export_mark.h"

#define LARGEST_UNSAID_EXCESS 0.001

/* Rounds a series of figures so that their sum stays right. */
struct rounder {
    int64_t unit, carried;
    double kept, dropped;
};

const struct report *stacks_report_for(const struct run *run, const struct query *query)
{
    return query->grouping >= OP_GROUPINGS || run_is_of_memory(run) ? &memory_tree_report : &op_tree_report;
}

static const char *source_of(const struct table *table, size_t row)
{
    struct evidence evidence = table->evidence ? table->evidence(table, row) : (struct evidence){0};

    return evidence.source ? evidence.source : evidence.op && !evidence.stands_for_many ? evidence.op->source : "";
}

/* A row with no size, such as an instruction inside a fusion, is left out with all under it. If the table has a
 * root of its own, the first node stands for it. */
static size_t take_rows(struct stack_node *nodes, const struct table *table, bool has_root)
{
    const struct column *size = table_column(table, table->size_key);
    const struct column *earlier = table->before_key ? table_column(table, table->before_key) : NULL;
    size_t *above = xcalloc(table->row_count + 1, sizeof *above), count = 1;
    int64_t skipped_below = INT64_MAX;

    for (size_t row = 0; row < table->row_count; row++) {
        const void *values = table_row(table, row, NULL);
        struct cell now = column_cell(size, values), before = earlier ? column_cell(earlier, values) : (struct cell){0};
        size_t depth = (size_t)table_depth(table, row) + !has_root;

        if (table_depth(table, row) > skipped_below)
            continue;
        skipped_below = now.known || before.known ? INT64_MAX : table_depth(table, row);
        if (skipped_below != INT64_MAX)
            continue;
        if (!depth) {
            nodes->own = cell_extent(now);
            continue;
        }
        nodes[count] = (struct stack_node){table_name(table, row), source_of(table, row), depth, cell_extent(now),
                                           cell_extent(before)};
        if (depth > 1 || has_root) {
            struct stack_node *parent = &nodes[above[depth - 1]];

            parent->own = add_capped(parent->own, -cell_extent(now));
            parent->own_before = add_capped(parent->own_before, -cell_extent(before));
        }
        above[depth] = count++;
    }
    free(above);
    return count;
}

/* No flame is narrower than nothing. */
static int64_t rounded(struct rounder *rounder, int64_t own)
{
    if (own <= 0) {
        rounder->dropped -= (double)own;
        return 0;
    }

    int64_t owed = add_capped(own, rounder->carried), whole = owed / rounder->unit;

    rounder->kept += (double)own;
    rounder->carried = owed % rounder->unit;
    return whole;
}

static double excess_of(const struct rounder *rounder)
{
    return ratio(rounder->dropped, rounder->kept - rounder->dropped);
}

bool stacks_compute(struct stacks *stacks, const struct report *report, struct request *request, struct error *err)
{
    struct table table = report_build(report, request);

    if (!table.row_count)
        return error_set(err, ERROR_IO, "%s has nothing to export: %s", report->name, table.note);

    enum unit unit = table_column(&table, table.size_key)->unit;
    struct stack_node *nodes = arena_new(request->arena, struct stack_node, table.row_count + 1);
    struct rounder now = unit == UNIT_BYTES ? (struct rounder){.unit = 1} : (struct rounder){1000, .carried = 500};
    struct rounder before = now;
    bool has_root = report == &op_tree_report || report == &code_report, has_any = false;

    /* The op tree's note is about utilization, which stacks do not have. */
    const char *note = report == &op_tree_report ? NULL : table.note;

    *nodes = (struct stack_node){arena_printf(request->arena, STACKS_EXPORT_START "%s", report->name), .source = ""};
    *stacks = (struct stacks){nodes, unit == UNIT_SHARE ? 1 : take_rows(nodes, &table, has_root),
                              .are_bytes = unit == UNIT_BYTES, .is_diff = table.before_key, .notes = {note}};
    for (struct stack_node *node = nodes; node < nodes + stacks->count; node++) {
        node->own = rounded(&now, node->own);
        node->own_before = rounded(&before, node->own_before);
        stacks->levels = MAX(stacks->levels, node->depth + 1);
        has_any |= node->own || node->own_before;
    }

    double excess = fmax(excess_of(&now), excess_of(&before));

    if (excess > LARGEST_UNSAID_EXCESS)
        stacks->notes[1] =
            arena_printf(request->arena, "rows of %s overlap, so the stacks add up to %s more than it does",
                         report->name, format_share(excess).text);
    return has_any || error_set(err, ERROR_IO, "%s has nothing to export: no %s is known in this scope", report->name,
                                stacks->are_bytes ? "size" : "time");
}
