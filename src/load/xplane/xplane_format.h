/* xplane_format.h - how a file is known for an XSpace. */
#ifndef XPLANE_FORMAT_H
#define XPLANE_FORMAT_H
#include "load/common/reader.h"

extern const struct reader xplane_format;

#endif
