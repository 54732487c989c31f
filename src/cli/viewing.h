/* viewing.h - from the options to the viewer. */
#ifndef VIEWING_H
#define VIEWING_H
#include "capture/series.h"
#include "cli/options.h"

bool check_pane(const struct options *options, struct error *err);

/* The warning, which may be NULL, is the first thing that the viewer says. It follows the series, if there is one. */
bool view_run(const struct options *options, const char *warning, struct series *series, struct error *err);
#endif
