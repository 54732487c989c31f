/* riegeli.h - the reader of .xplane.riegeli, in which XLA saves a continuous capture. It merges the file's pieces into
 * one xplane, which becomes the host's source. */
#ifndef RIEGELI_H
#define RIEGELI_H
#include "load/common/reader.h"

extern const struct reader riegeli_format;

#endif
