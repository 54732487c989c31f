/* summary_file.h - the reader of our own summaries. Their tables stay packed until an analysis asks for them. */
#ifndef SUMMARY_FILE_H
#define SUMMARY_FILE_H
#include "load/common/reader.h"

extern const struct reader summary_format;

bool summary_read(struct host *host, const uint8_t *bytes, size_t size, struct error *err);

#endif
