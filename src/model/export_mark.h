/* export_mark.h - how a file shows that xpview wrote it. The mark is at its start, where other tools pass over it. */
#ifndef EXPORT_MARK_H
#define EXPORT_MARK_H
#include "base/wire_out.h"
#include "model/host.h"

#define CHROME_EXPORT_START "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"exportedBy\":\"xpview\"},"
/* A parser of protobuf's JSON refuses a key that it does not know, so this mark is white space. */
#define OP_PROFILE_EXPORT_START "{\t \t \t \t\"deviceType\":"
/* The root of every stack, before the report's name. In a pprof profile it is the first string that is not empty. */
#define STACKS_EXPORT_START "[xpview] "

/* What an export of a damaged or cut-off file says of it: an xplane as a warning, and a trace under that key. */
#define DAMAGED_SOURCE "xpview exported this from a file that was cut off or damaged"
#define CHROME_EXPORT_DAMAGE "xpviewWarning"

/* An xplane starts with the host's name, and then a field that XSpace does not have. A summary's magic is its mark. */
void put_xplane_export_start(struct wire_out *out, const struct host *host);
bool starts_as_xplane_export(const void *head, size_t size);

/* These read the start of a regular file, compressed or not, and are false of anything else. */
bool file_is_export(const char *path);
/* Whether it is an export of another host that was being profiled at the same time as this one. */
bool file_is_export_of_peer(const char *path, const struct host *host);
#endif
