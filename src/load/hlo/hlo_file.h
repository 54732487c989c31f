/* hlo_file.h - the readers of a bare HloProto and of HLO as text: a host with one program and no events. */
#ifndef HLO_FILE_H
#define HLO_FILE_H
#include "load/common/reader.h"

extern const struct reader hlo_format, hlo_text_format;

bool hlo_file_read(struct host *host, const struct source *source, struct error *err);
#endif
