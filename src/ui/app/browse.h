/* browse.h - the viewer, from an empty terminal to the last key. */
#ifndef BROWSE_H
#define BROWSE_H
#include "model/scope.h"
#include "ui/app/pane_kind.h"
#include "ui/feed/run_source.h"
#include "ui/widgets/source_file.h"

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
    bool starts_on_flame;
    bool is_diff; /* the first path is the baseline's */
};

bool browse_has_pane(const char *name);

/* False, with the terminal restored and err set, if there is no terminal or the profile does not open. */
bool browse(const struct browse_request *request, struct error *err);
#endif
