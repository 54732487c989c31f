/* formats.h - the files that say what filled a device's memory, and have no events. */
#ifndef MEMORY_FORMATS_H
#define MEMORY_FORMATS_H
#include "load/common/reader.h"

extern const struct reader torch_snapshot_format, pprof_format, failure_log_format;

#endif
