/* tfprof.h - the reader of TensorFlow 1's ProfileProto: its graph's nodes, and when they ran in each step. */
#ifndef TFPROF_H
#define TFPROF_H
#include "load/common/reader.h"

extern const struct reader tfprof_format;

#endif
