/* formats.h - the readers of Nsight Systems' files. Its report can only be told how to become an export. */
#ifndef NSYS_FORMATS_H
#define NSYS_FORMATS_H
#include "load/common/reader.h"

extern const struct reader nsys_format, nsys_report_format;
#endif
