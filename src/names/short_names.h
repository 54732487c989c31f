/* short_names.h - what people are shown in place of a kernel's name, which may run to thousands of characters. */
#ifndef NAMES_SHORT_NAMES_H
#define NAMES_SHORT_NAMES_H
#include "base/arena.h"

enum { LONGEST_SHORT_NAME = 48 };

/* Both return the name itself if there is nothing to leave out. */

/* At most LONGEST_SHORT_NAME bytes, and different for kernels that do different things. */
const char *kernel_short_name(const char *name, struct arena *arena);
/* Of any op, event or group: only the part of it that is plainly a kernel's name is shortened. */
const char *op_short_name(const char *name, struct arena *arena);

#endif
