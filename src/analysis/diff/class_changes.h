/* class_changes.h - a change that is spread over many ops, as when every layer is slower, told by class. */
#ifndef CLASS_CHANGES_H
#define CLASS_CHANGES_H
#include "analysis/diff/diff.h"

/* A sentence; NULL if the rows are grouped, or their first ops say as much. */
const char *class_changes_describe(const struct diff *diff, struct arena *arena);
#endif
