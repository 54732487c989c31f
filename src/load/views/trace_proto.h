/* trace_proto.h - the readers of TensorFlow's two Trace messages: one with times in fields 9 and 10, and XProf's with
 * times in 6 and 7, which it keeps in a sorted table. */
#ifndef TRACE_PROTO_H
#define TRACE_PROTO_H
#include "load/common/reader.h"

extern const struct reader trace_file_format;
/* Also reads the table of arguments beside it. */
extern const struct reader trace_table_format;

/* A Trace and a tfprof profile both start with a map from an id to a message that starts with a name: a device, which
 * has three fields, or a node, which has more. */
enum mapped { MAPS_NOTHING, MAPS_DEVICES, MAPS_NODES };
enum mapped what_head_maps(const struct head *head);

#endif
