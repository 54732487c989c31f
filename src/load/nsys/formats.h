/* formats.h - the readers of Nsight Systems' files. Its report can only be told how to become an export. */
#ifndef NSYS_FORMATS_H
#define NSYS_FORMATS_H
#include "load/common/reader.h"

extern const struct reader nsys_format, nsys_report_format;

/* When an export's session began and ended, in nanoseconds since 1970. False if it does not say. */
bool nsys_session_of(const struct source *source, int64_t *from_ns, int64_t *until_ns);
#endif
