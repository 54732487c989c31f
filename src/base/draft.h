/* draft.h - files that appear whole or not at all. Each is written under a hidden name, and is removed unless it is
 * published: also if a signal, a crash or a lack of memory ends the program. One thread has one set at a time.
 * A call that fails sets errno. */
#ifndef DRAFT_H
#define DRAFT_H
#include <stdbool.h>
#include <stdio.h>

void drafts_begin(size_t most);
/* Unless it exists. It goes again if nothing is published in it. The path must last until drafts_end(). */
bool drafts_make_directory(const char *path);

/* In the directory of that path. Drafts are numbered from 0. */
FILE *draft_open(const char *path);
bool draft_close(FILE *draft);
/* It takes the place, and the permissions, of any file that is there. */
bool draft_publish(size_t number, const char *path);

void drafts_end(void);
#endif
