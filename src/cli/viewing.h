/* viewing.h - from the options to the viewer. */
#ifndef VIEWING_H
#define VIEWING_H
#include "cli/options.h"

bool check_pane(const struct options *options, struct error *err);

/* The warning, which may be NULL, is the first thing that the viewer says. */
bool view_run(const struct options *options, const char *warning, struct error *err);
#endif
