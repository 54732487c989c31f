/* undonated.h - the copy that XLA makes of an argument that it may not overwrite. */
#ifndef UNDONATED_H
#define UNDONATED_H
#include "model/host.h"

/* The name of the argument that the op copies in its own layout, for an update that is returned; NULL if it is no such
 * copy, or the host lacks its program's HLO. Call it from a job. */
const char *undonated_argument(const struct host *host, const struct op *op);

#endif
