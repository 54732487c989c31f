/* pane_kind.h - how the viewer is told which panes there are. */
#ifndef PANE_KIND_H
#define PANE_KIND_H
#include "report/reports.h"
#include "ui/widgets/keys.h"

struct pane;
struct table_look;

/* The tabs, in the order of their keys. */
enum { PANE_OVERVIEW, PANE_TIMELINE, PANE_OPS, PANE_MEMORY, PANE_STEPS, MAIN_PANES };
#define ON_TAB(index) ((index) + 1)

struct pane_kind {
    const struct report *report; /* NULL for a pane that is no table */
    struct pane *(*create)(const struct pane_kind *kind);
    const struct table_look *look; /* for create(), or NULL */
    const struct keymap *keymap;   /* or NULL */

    /* ON_TAB(), or 0 for the menu. Of the panes that share a tab the first starts on it, unless another suits the run.
     */
    size_t tab;
    bool (*suits)(const struct run *run);
    bool walks_snapshots; /* so the query's position and allocator mean nothing to other panes */
};

struct pane_kinds {
    const struct pane_kind *items;
    size_t count;
    struct pane *(*create_plain)(const struct pane_kind *kind); /* for a report that has no row */
};

/* Every key of the viewer. */
void pane_kinds_print_keys(const struct pane_kinds *kinds, FILE *out);
#endif
