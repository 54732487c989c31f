/* pieces.h - merges the XSpaces of a continuous capture, each for a stretch of time, into one. Memory holds the names;
 * events go to a source. */
#ifndef PIECES_H
#define PIECES_H
#include "base/wire.h"

struct pieces;

/* NULL if no source can be made. */
struct pieces *pieces_new(struct progress *progress, struct error *err);

/* After a failure, they can only be freed. */
bool pieces_add(struct pieces *pieces, struct wire xspace, struct error *err);

/* Opens the source. The caller closes it, even after a failure. */
bool pieces_write(struct pieces *pieces, struct source *xspace, struct error *err);
void pieces_free(struct pieces *pieces);
#endif
