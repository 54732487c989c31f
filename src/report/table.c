#include "report/table.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/ops/op_tree.h"
#include "base/text.h"
#include "names/short_names.h"

enum { SAMPLED_ROWS = 10000 };

const void *table_row(const struct table *table, size_t index, struct row_buffer *buffer)
{
    if (!table->fill)
        return (const char *)table->rows + index * table->row_size;
    table->fill(table, index, buffer);
    return buffer;
}

const struct column *table_name_column(const struct table *table)
{
    const struct column *column = table->columns;

    while (column->showing != SHOW_NAME)
        column++;
    return column;
}

const char *table_name(const struct table *table, size_t index)
{
    struct row_buffer buffer;

    if (table->name_at)
        return table->name_at(table, index);
    return column_cell(table_name_column(table), table_row(table, index, &buffer)).text;
}

int64_t table_depth(const struct table *table, size_t index)
{
    struct row_buffer buffer;

    return table->is_tree ? ((const struct tree_row *)table_row(table, index, &buffer))->depth : 0;
}

const struct column *table_column(const struct table *table, const char *key)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (equals(table->columns[i].key, key))
            return &table->columns[i];
    /* People type what the heading says. */
    for (size_t i = 0; i < table->column_count; i++)
        if (strcasecmp(table->columns[i].title, key) == 0)
            return &table->columns[i];
    return NULL;
}

struct cell column_cell(const struct column *column, const void *row)
{
    const char *field = (const char *)row + column->offset;
    struct cell cell = {0};

    if (column->unit == UNIT_BOOL)
        return (struct cell){*field != ANSWER_UNSURE, .integer = *field};
    if (column->unit == UNIT_TEXT) {
        memcpy(&cell.text, field, sizeof cell.text);
        cell.known = cell.text && (*cell.text || column->showing == SHOW_NAME);
        cell.text = cell.text ? cell.text : "";
    } else if (column->unit < UNIT_INDEX) {
        memcpy(&cell.real, field, sizeof cell.real);
        cell.known = isfinite(cell.real);
    } else {
        memcpy(&cell.integer, field, sizeof cell.integer);
        cell.known = cell.integer != UNKNOWN;
    }
    return cell;
}

bool table_column_is_empty_in(const struct table *table, const struct column *column, const uint32_t *order,
                              size_t count)
{
    struct row_buffer buffer;

    for (size_t place = 0; place < count; place += count / SAMPLED_ROWS + 1)
        if (column_cell(column, table_row(table, order ? order[place] : place, &buffer)).known)
            return false;
    return column->showing != SHOW_NAME;
}

bool table_column_is_empty(const struct table *table, const struct column *column)
{
    return table_column_is_empty_in(table, column, NULL, table->row_count);
}

const char *cell_format(const struct column *column, struct cell cell, struct formatted *buffer)
{
    if (!cell.known)
        return column->unit == UNIT_TEXT ? "" : "-";
    switch (column->unit) {
    case UNIT_TEXT:
        return cell.text;
    case UNIT_BOOL:
        return cell.integer ? "yes" : "no";
    case UNIT_SHARE:
        *buffer = format_share(cell.real);
        break;
    case UNIT_REAL:
        *buffer = format_decimal(cell.real, "");
        break;
    case UNIT_INDEX:
        snprintf(buffer->text, sizeof buffer->text, "%" PRId64, cell.integer);
        break;
    case UNIT_COUNT:
        *buffer = format_count(cell.integer);
        break;
    case UNIT_PS:
        *buffer = format_time(cell.integer);
        break;
    case UNIT_MOMENT:
        *buffer = format_moment(cell.integer, 1000);
        break;
    case UNIT_BYTES:
        *buffer = format_bytes(cell.integer);
        break;
    case UNIT_TRAFFIC:
    case UNIT_FLOPS:
        *buffer = format_decimal((double)cell.integer, column->unit == UNIT_FLOPS ? "" : "B");
        break;
    }
    return buffer->text;
}

bool column_tells_change(const struct column *column)
{
    return starts_with(column->key, "delta_") || equals(column->key, "change_share");
}

static bool shows_growth(const struct column *column, struct cell cell, const char *text)
{
    return cell.known && column_tells_change(column) && !strchr("<>", *text) &&
           (column->unit == UNIT_SHARE ? cell.real > 0 : cell.integer > 0);
}

const char *cell_shown(const struct table *table, const struct column *column, const void *row,
                       struct formatted *buffer, struct arena *arena)
{
    const char *text = cell_format(column, column_cell(column, row), buffer);

    /* Only where the moment is what a row is about do its nanoseconds matter. */
    if (column->unit == UNIT_MOMENT && column->showing != SHOW_ALWAYS && column_cell(column, row).known)
        *buffer = format_moment(column_cell(column, row).integer, 1000000);
    if (column->unit != UNIT_TEXT && shows_growth(column, column_cell(column, row), text))
        return arena_printf(arena, "+%s", text);
    if (table->names_kernels && column->showing == SHOW_NAME)
        return kernel_short_name(text, arena);
    if (column->unit == UNIT_TEXT && equals(column->key, "provenance"))
        return provenance_short_name(text, arena);
    return column->unit == UNIT_TEXT ? op_short_name(text, arena) : text;
}

const char *table_shown_name(const struct table *table, size_t index, struct arena *arena)
{
    if (!index && table->root_title)
        return table->root_title;
    return (table->names_kernels ? kernel_short_name : op_short_name)(table_name(table, index), arena);
}

static bool is_part_of_time(const struct table *table, size_t index)
{
    return table->splits_time && table->columns[index].unit == UNIT_PS && table->columns[index].showing == SHOW_USUALLY;
}

static int by_weight(const void *left, const void *right, void *weights)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const double *weight = weights;

    return weight[a] != weight[b] ? COMPARE(weight[b], weight[a]) : COMPARE(a, b);
}

void table_order_columns(const struct table *table, size_t *order)
{
    double *weights = xcalloc(table->column_count, sizeof *weights);
    size_t stride = table->row_count / SAMPLED_ROWS + 1;
    struct row_buffer buffer;

    for (size_t i = 0; i < table->column_count; i++) {
        order[i] = i;
        weights[i] = is_part_of_time(table, i) ? 0 : INFINITY;
        for (size_t row = 0; is_part_of_time(table, i) && row < table->row_count; row += stride)
            weights[i] += (double)cell_extent(column_cell(&table->columns[i], table_row(table, row, &buffer)));
    }
    sort_with(order, table->column_count, sizeof *order, by_weight, weights);
    free(weights);
}

void table_filter(struct table *table, struct filter *filter, struct arena *arena)
{
    size_t kept = 0;

    if (!filter_is_set(filter))
        return;
    char *rows = arena_alloc(arena, table->row_count, table->row_size);
    for (size_t i = 0; i < table->row_count; i++)
        if (filter_matches(filter, table_name(table, i)))
            memcpy(rows + kept++ * table->row_size, (const char *)table->rows + i * table->row_size, table->row_size);
    table->rows = rows;
    table->row_count = kept;
}
