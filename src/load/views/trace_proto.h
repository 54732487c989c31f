/* trace_proto.h - the readers of TensorFlow's two Trace messages: one with times in fields 9 and 10, and XProf's with
 * times in 6 and 7, which it keeps in a sorted table. */
#ifndef TRACE_PROTO_H
#define TRACE_PROTO_H
#include "model/host.h"

bool trace_file_read(struct host *host, struct progress *progress, struct error *err);
/* Also reads the table of arguments beside it. */
bool trace_table_read(struct host *host, struct progress *progress, struct error *err);

#endif
