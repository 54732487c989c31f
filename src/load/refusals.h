/* refusals.h - files that no reader opens: what each is, and what to do about it. */
#ifndef REFUSALS_H
#define REFUSALS_H
#include "load/common/reader.h"

/* Has the suffixes of profiles that we cannot read, so that a directory with only those is told why. */
extern const struct reader refused_format;

/* These give NULL if they know nothing against the file. The first goes by marks that leave no doubt. */
const char *refusal_by_magic(const struct head *head);
const char *refusal_by_look(const struct head *head);

#endif
