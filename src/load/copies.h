/* copies.h - finds the files that repeat another, under any name and whether compressed or not. */
#ifndef COPIES_H
#define COPIES_H
#include "load/found.h"

/* Of each set of equal files of events, keeps the plain one, or else that with the shortest name. Only files of one
 * size are read. */
void drop_copies(struct found_files *files, struct omissions *omissions);
#endif
