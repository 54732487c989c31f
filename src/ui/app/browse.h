/* browse.h - the viewer, from an empty terminal to the last key. */
#ifndef BROWSE_H
#define BROWSE_H
#include "model/host.h"
#include "model/scope.h"
#include "ui/app/pane_kind.h"
#include "ui/widgets/source_file.h"

struct run_source {
    struct run *(*load)(const void *what, const struct opening *how, struct progress *progress, struct error *err);
    /* Lists the runs unless `runs` is NULL, and returns a number that changes when the one that would open does. */
    uint64_t (*survey)(const void *what, struct run_list *runs, struct arena *arena, const struct progress *progress);
    const void *what;
};

struct browse_request {
    const struct pane_kinds *kinds;
    struct run_source source;
    struct query query;
    const char *pane;          /* NULL for the one that suits the profile */
    const char *sort, *select; /* a column and a row of that pane, or NULL */
    struct range zoom;         /* NO_TIME for the timeline's own choice */
    struct source_places sources;
    const char *const *arguments; /* the words that name the profile, ending in NULL */
    bool watches, aligns;
    const char *warning;   /* to start with; or NULL */
    struct series *series; /* of captures, whose first run is the one that opens; or NULL */
};

bool browse_has_pane(const char *name);

/* False, with the terminal restored and err set, if there is no terminal or the profile does not open. */
bool browse(const struct browse_request *request, struct error *err);
#endif
