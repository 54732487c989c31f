/* printing.h - a report on standard output, and what goes with it on standard error. */
#ifndef PRINTING_H
#define PRINTING_H
#include "cli/options.h"
#include "report/reports.h"

void warn_of_problems(const struct run *run, struct arena *arena);
/* Fails after printing if a diff does not pass its gates. */
bool print_report(const struct options *options, const struct report *report, struct error *err);

#endif
