/* pane_kind.h - how the viewer is told which panes there are. */
#ifndef PANE_KIND_H
#define PANE_KIND_H
#include "analysis/trace/traits.h"
#include "report/reports.h"
#include "ui/widgets/keys.h"

struct pane;
struct table_look;

/* In the order of their keys. From the third on, each is a question. */
enum tab { TAB_OVERVIEW, TAB_TIMELINE, TAB_OPS, TAB_MEMORY, TAB_STEPS, TAB_RANKS, TAB_DIFF, TABS };

enum { PANE_TIMELINE = 2 }; /* its place among the kinds */

enum standing {
    STANDS_FIRST, /* its tab opens on the first such pane that applies, and later on the one that was shown last */
    STANDS_BESIDE,
    STANDS_WITHIN, /* the nearest pane above that does not has a view of the same, so only its name finds it */
};

struct pane_kind {
    const struct report *report; /* NULL for the timeline */
    enum tab tab;
    enum standing standing;
    const char *title, *about;
    unsigned needs; /* enum run_trait: it is offered if the run has them all */

    const struct table_look *look;                        /* or NULL */
    const struct keymap *keymap;                          /* or NULL */
    struct pane *(*create)(const struct pane_kind *kind); /* NULL for the plain table */
    const char *title_in_pytorch;                         /* NULL if it is the same */
    bool walks_snapshots; /* so the query's position and allocator mean nothing to other panes */
};

struct pane_kinds {
    const struct pane_kind *items; /* by tab */
    size_t count;
    struct pane *(*create_plain)(const struct pane_kind *kind);
};

/* Every key of the viewer. */
void pane_kinds_print_keys(const struct pane_kinds *kinds, FILE *out);
#endif
