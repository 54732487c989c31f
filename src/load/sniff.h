/* sniff.h - what kind of file this is, from its content; saved protobufs, which it cannot tell apart, by name. */
#ifndef SNIFF_H
#define SNIFF_H
#include "base/source.h"
#include "load/formats.h"

/* False, with the cause and what to do about it, for a file that no reader can open. */
bool sniff_format(const struct source *source, const char *path, enum format *format, struct error *err);
#endif
