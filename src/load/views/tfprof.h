/* tfprof.h - the reader of TensorFlow 1's ProfileProto: its graph's nodes, and when they ran in each step. */
#ifndef TFPROF_H
#define TFPROF_H
#include "model/host.h"

bool tfprof_read(struct host *host, struct progress *progress, struct error *err);

#endif
