/* tree_fit.h - which nodes of a tree start unfolded, so that its first screen is full and has its largest rows. */
#ifndef TREE_FIT_H
#define TREE_FIT_H
#include "report/table.h"

struct row_fit {
    uint32_t outer, hidden_above; /* the wrappers just above it, and all those above it */
    bool is_open;
    bool is_wrapper; /* a frame that only calls the next, and is left out */
};

/* One for each row, for free(). The table has rows and a size_key. */
struct row_fit *tree_fit(const struct table *table, size_t lines, bool hides_wrappers);
#endif
