/* role_changes.h - a change of peak memory, told by what the memory is for. */
#ifndef ROLE_CHANGES_H
#define ROLE_CHANGES_H
#include "analysis/diff/memory_diff.h"

/* Sentences about the peaks in the diff's headline; NULL if no role stands out. */
const char *role_changes_describe(struct request *request, const struct memory_diff *diff);
#endif
