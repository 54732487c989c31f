/* max_tree.h - an array that finds the nearest value of at least some size in O(log n). free() its nodes. */
#ifndef MAX_TREE_H
#define MAX_TREE_H
#include <stddef.h>
#include <stdint.h>

struct max_tree {
    int64_t *nodes; /* the root is at 1, and the values start at `size` */
    size_t size;    /* a power of two */
};

/* Every value starts as INT64_MIN. */
struct max_tree max_tree_new(size_t least_size);
void max_tree_set(struct max_tree *tree, size_t index, int64_t value);

/* The first index from `from` on, and the last before `end`, whose value is at least that; SIZE_MAX if there is none.
 */
size_t max_tree_next(const struct max_tree *tree, size_t from, int64_t least);
size_t max_tree_previous(const struct max_tree *tree, size_t end, int64_t least);
#endif
