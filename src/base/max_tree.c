#include "base/max_tree.h"

#include "base/alloc.h"

struct max_tree max_tree_new(size_t least_size)
{
    struct max_tree tree = {.size = 1};

    while (tree.size < least_size)
        tree.size *= 2;
    tree.nodes = xcalloc(2 * tree.size, sizeof *tree.nodes);
    for (size_t i = 0; i < 2 * tree.size; i++)
        tree.nodes[i] = INT64_MIN;
    return tree;
}

void max_tree_set(struct max_tree *tree, size_t index, int64_t value)
{
    size_t node = tree->size + index;

    for (tree->nodes[node] = value; node /= 2;)
        tree->nodes[node] = MAX(tree->nodes[2 * node], tree->nodes[2 * node + 1]);
}

/* Climbs until a sibling on that side holds such a value, and then goes down to the nearest. */
static size_t search(const struct max_tree *tree, size_t index, bool goes_right, int64_t least)
{
    size_t node = tree->size + index;

    while (tree->nodes[node] < least) {
        while (node > 1 && node % 2 == goes_right)
            node /= 2;
        if (node == 1)
            return SIZE_MAX;
        node ^= 1;
    }
    while (node < tree->size) {
        node = 2 * node + !goes_right;
        node ^= tree->nodes[node] < least;
    }
    return node - tree->size;
}

size_t max_tree_next(const struct max_tree *tree, size_t from, int64_t least)
{
    return from < tree->size ? search(tree, from, true, least) : SIZE_MAX;
}

size_t max_tree_previous(const struct max_tree *tree, size_t end, int64_t least)
{
    return end ? search(tree, end - 1, false, least) : SIZE_MAX;
}
