/* export.h - the export command. */
#ifndef CLI_EXPORT_H
#define CLI_EXPORT_H
#include "cli/options.h"

bool export_run(const struct options *options, struct error *err);
#endif
