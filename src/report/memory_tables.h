/* memory_tables.h - for a pane that has the holdings already. */
#ifndef MEMORY_TABLES_H
#define MEMORY_TABLES_H
#include "analysis/memory/holdings.h"
#include "report/reports.h"

/* The rows of the memory-tree report. */
struct table memory_tree_table(const struct holdings *holdings, enum grouping grouping, struct arena *arena);

#endif
