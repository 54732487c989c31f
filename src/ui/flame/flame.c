/* The widths of the nodes, and the ways from one to another. */
#include "ui/flame/flame.h"

#include <stdlib.h>

#define TRUNK_SHARE 0.98

static uint64_t key_at(const struct table *table, size_t row)
{
    return ((const struct tree_row *)table_row(table, row, NULL))->key;
}

static double amount_at(const struct table *table, const struct column *column, size_t row)
{
    struct cell cell = column ? column_cell(column, table_row(table, row, NULL)) : (struct cell){0};

    return !cell.known ? 0 : fmax(column->unit == UNIT_SHARE ? cell.real : (double)cell.integer, 0);
}

static void link_nodes(struct flame *flame)
{
    const struct table *table = flame->table;
    struct flame_node *nodes = flame->nodes.items;

    for (uint32_t row = 0; row < table->row_count; row++) {
        uint32_t parent = row ? row - 1 : NONE;

        while (parent != NONE && table_depth(table, parent) >= table_depth(table, row))
            parent = nodes[parent].parent;
        nodes[row] = (struct flame_node){.parent = parent, .end = row + 1};
    }
}

static uint8_t class_of_leaf(const struct table *table, size_t row)
{
    const struct op *op = table->evidence ? table->evidence(table, row).op : NULL;

    return op ? (uint8_t)op->op_class : CLASS_COUNT;
}

/* In a diff an op is as wide as it is in the run where it is larger, so that one which vanished still shows. */
static void sum_nodes(struct flame *flame)
{
    const struct table *table = flame->table;

    for (size_t row = table->row_count; row-- > 0;) {
        struct flame_node *node = &flame->nodes.items[row];
        double size = fmax(amount_at(table, flame->size, row), amount_at(table, flame->before, row));

        if (node->width == 0 && size > 0)
            node->op_class = class_of_leaf(table, row);
        node->width = fmax(node->width, size);
        if (node->parent == NONE) {
            flame->total_width += node->width;
            continue;
        }

        struct flame_node *parent = &flame->nodes.items[node->parent];

        if (node->width > 0)
            parent->op_class = parent->width == 0 || parent->op_class == node->op_class ? node->op_class : CLASS_COUNT;
        parent->width += node->width;
        parent->end = MAX(parent->end, node->end);
    }
}

void flame_set_table(struct flame *flame, const struct table *table)
{
    flame->table = table;
    flame->nodes.count = flame->boxes.count = 0;
    flame->zoom = FLAME_TOP;
    flame->total_width = 0;
    flame->has_search = false;
    if (!table)
        return;
    flame->size = table_column(table, table->size_key);
    flame->before = table->before_key ? table_column(table, table->before_key) : NULL;
    vec_reserve(&flame->nodes, table->row_count);
    flame->nodes.count = table->row_count;
    link_nodes(flame);
    sum_nodes(flame);
    for (size_t row = 0; flame->zoom_key && flame->zoom == FLAME_TOP && row < table->row_count; row++)
        if (key_at(table, row) == flame->zoom_key && flame->nodes.items[row].width > 0)
            flame->zoom = row;
    flame_settle_colouring(flame);
}

/* A match inside another counts once. */
void flame_sum_matches(struct flame *flame)
{
    struct flame_node *nodes = flame->nodes.items;
    double matched = 0;

    for (size_t row = 0; row < flame->nodes.count; row++)
        nodes[row].holds_match = nodes[row].is_match;
    for (size_t row = flame->nodes.count; row-- > 0;)
        nodes[flame_parent(flame, row)].holds_match |= nodes[row].holds_match;
    for (size_t row = 0; row < flame->nodes.count; row = nodes[row].is_match ? nodes[row].end : row + 1)
        matched += nodes[row].is_match ? nodes[row].width : 0;
    flame->matched_share = ratio(matched, flame->total_width);
}

void flame_free(struct flame *flame)
{
    free(flame->nodes.items);
    free(flame->boxes.items);
}

size_t flame_parent(const struct flame *flame, size_t row)
{
    return flame->nodes.items[row].parent == NONE ? row : flame->nodes.items[row].parent;
}

size_t flame_widest_child(const struct flame *flame, size_t row)
{
    const struct flame_node *nodes = flame->nodes.items;
    size_t widest = row;

    for (size_t child = row + 1; child < nodes[row].end; child = nodes[child].end)
        if (nodes[child].width > (widest == row ? 0 : nodes[widest].width))
            widest = child;
    return widest;
}

size_t flame_neighbour(const struct flame *flame, size_t row, int direction)
{
    int64_t depth = table_depth(flame->table, row);

    for (size_t other = row + (size_t)direction; other < flame->nodes.count; other += (size_t)direction)
        if (flame->nodes.items[other].width > 0 && table_depth(flame->table, other) == depth)
            return other;
    return row;
}

size_t flame_trunk_end(const struct flame *flame, size_t row)
{
    double least = flame->nodes.items[row].width * TRUNK_SHARE;

    for (size_t child; (child = flame_widest_child(flame, row)) != row && flame->nodes.items[child].width >= least;)
        row = child;
    return row;
}

void flame_zoom(struct flame *flame, size_t row)
{
    flame->zoom = row;
    flame->zoom_key = row == FLAME_TOP ? 0 : key_at(flame->table, row);
}

void flame_zoom_out(struct flame *flame)
{
    if (flame->zoom != FLAME_TOP)
        flame_zoom(flame,
                   flame_parent(flame, flame->zoom) == flame->zoom ? FLAME_TOP : flame_parent(flame, flame->zoom));
}
