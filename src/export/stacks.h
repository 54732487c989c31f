/* stacks.h - a report's tree as the stacks that flame graph tools read: each node, and what is its own. */
#ifndef EXPORT_STACKS_H
#define EXPORT_STACKS_H
#include <stdio.h>

#include "report/reports.h"

struct stack_node {
    const char *name;
    const char *source; /* "file:line", or "" */
    size_t depth;
    /* Less its children, in whole nanoseconds or bytes, and never below 0. Only a diff has a figure before. */
    int64_t own, own_before;
};

/* In pre-order. The first is the only root, and its name bears the mark of an export. */
struct stacks {
    const struct stack_node *nodes;
    size_t count, levels;
    bool are_bytes, is_diff;
    const char *notes[2]; /* what the user should know; each may be NULL */
};

/* The tree that suits the run and its grouping. */
const struct report *stacks_report_for(const struct run *run, const struct query *query);

/* Of a report with flames. The request's arena holds them. An empty tree is an error. */
bool stacks_compute(struct stacks *stacks, const struct report *report, struct request *request, struct error *err);

void export_folded(const struct stacks *stacks, FILE *out);
void export_pprof(const struct stacks *stacks, FILE *out);
#endif
