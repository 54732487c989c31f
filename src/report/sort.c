#include <stdlib.h>

#include "base/invariant.h"
#include "report/table.h"

struct sorter {
    enum unit unit;
    int direction;
    struct cell *cells;
    uint32_t *parents; /* NULL unless it is a tree */
};

static int compare_rows(const void *left, const void *right, void *with)
{
    const struct sorter *sorter = with;
    uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
    const struct cell *a = &sorter->cells[i], *b = &sorter->cells[j];
    int order = 0;

    if (sorter->parents && sorter->parents[i] != sorter->parents[j])
        return COMPARE(sorter->parents[i], sorter->parents[j]);
    if (a->known != b->known)
        return a->known ? -1 : 1;
    if (a->known && sorter->unit == UNIT_TEXT)
        order = a->text == b->text ? 0 : strverscmp(a->text, b->text);
    else if (a->known)
        order = sorter->unit == UNIT_SHARE || sorter->unit == UNIT_REAL ? COMPARE(a->real, b->real)
                                                                        : COMPARE(a->integer, b->integer);
    return order ? order * sorter->direction : COMPARE(i, j);
}

static bool is_in_pre_order(const struct table *table)
{
    for (size_t i = 0; i < table->row_count; i++)
        if (table_depth(table, i) > (i ? table_depth(table, i - 1) + 1 : 0))
            return false;
    return true;
}

/* A root's parent is 0, and any other row's is 1 + a row number. */
static uint32_t *find_parents(const struct table *table)
{
    uint32_t *parents = xcalloc(table->row_count, sizeof *parents);

    assert_thorough(is_in_pre_order(table));
    for (uint32_t i = 1; i < table->row_count; i++) {
        parents[i] = i;
        while (parents[i] && table_depth(table, parents[i] - 1) >= table_depth(table, i))
            parents[i] = parents[parents[i] - 1];
    }
    return parents;
}

/* Takes rows that are sorted by parent first, so that each comes after its parent, and finds their places. */
static uint32_t *in_pre_order(const uint32_t *sorted, const uint32_t *parents, size_t count, struct arena *arena)
{
    uint32_t *order = arena_new(arena, uint32_t, count);
    uint32_t *descendants = xcalloc(count + 1, sizeof *descendants),
             *next_place = xcalloc(count + 1, sizeof *next_place);

    for (size_t row = count; row-- > 0;)
        descendants[parents[row]] += descendants[row + 1] + 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = sorted[i], place = next_place[parents[row]];

        order[place] = row;
        next_place[row + 1] = place + 1;
        next_place[parents[row]] += descendants[row + 1] + 1;
    }
    free(descendants);
    free(next_place);
    return order;
}

const uint32_t *table_sort(const struct table *table, const struct column *column, bool reversed, struct arena *arena)
{
    struct sorter sorter = {column->unit, column_ascends(column) != reversed ? 1 : -1,
                            xcalloc(table->row_count, sizeof *sorter.cells),
                            table->is_tree ? find_parents(table) : NULL};
    uint32_t *order = arena_new(arena, uint32_t, table->row_count);
    struct row_buffer buffer;

    for (uint32_t i = 0; i < table->row_count; i++) {
        order[i] = i;
        sorter.cells[i] = column_cell(column, table_row(table, i, &buffer));
    }
    sort_with(order, table->row_count, sizeof *order, compare_rows, &sorter);
    if (sorter.parents)
        order = in_pre_order(order, sorter.parents, table->row_count, arena);
    free(sorter.cells);
    free(sorter.parents);
    return order;
}
