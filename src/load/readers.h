/* readers.h - the list of readers, and which of them a file is for. */
#ifndef READERS_H
#define READERS_H
#include "load/common/reader.h"

/* NULL if the name says nothing, as that of any .json file may. */
const struct reader *reader_by_name(const char *path);
/* Whether reader_in_directory() could give one; opens nothing. */
bool may_have_reader(const char *path);
/* By the name of a regular file or, where other files have such names too, by its start. NULL if it is no profile. */
const struct reader *reader_in_directory(const char *path);

/* By its content, which is recoded if it is UTF-16. NULL, with the cause and what to do about it, for a file that no
 * reader can open. A source that streams goes on doing so only if its reader allows that. */
const struct reader *reader_of_source(struct source *source, const char *path, struct error *err);

/* The file's name, less its directory and the suffixes that we know: its host's name, if it has one. */
const char *file_stem(const char *path, struct arena *arena);

#endif
