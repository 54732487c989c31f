/* printing.h - a report on standard output, and what goes with it on standard error. */
#ifndef PRINTING_H
#define PRINTING_H
#include "cli/options.h"
#include "report/reports.h"

void tell(const char *kind, const char *message);
void warn_of_problems(const struct run *run, struct arena *arena);
/* Fails with ERROR_REGRESSION, after printing, if a diff passes one of its limits. */
bool print_report(const struct options *options, const struct report *report, struct error *err);

#endif
