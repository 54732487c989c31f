/* fits.h - the patterns in the tables of names/. Unlike regular expressions they need no compiling, so any thread may
 * try them on every op. */
#ifndef FITS_H
#define FITS_H
#include <stdbool.h>

/* The pattern is "whole|prefix*|*suffix|*part*", after "(?i)" if case does not matter. "*" fits everything,
 * and NULL nothing. */
bool name_fits(const char *name, const char *pattern);

#endif
