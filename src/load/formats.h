/* formats.h - the kinds of file, and what their names say. */
#ifndef FORMATS_H
#define FORMATS_H
#include "base/arena.h"

/* From FORMAT_SAVED_JSON on, they are results with no events. */
enum format {
    FORMAT_NONE,
    FORMAT_XPLANE,
    FORMAT_CHROME,
    FORMAT_TRACE,
    FORMAT_TRACE_TABLE,
    FORMAT_TFPROF,
    FORMAT_SUMMARY,
    FORMAT_HLO,
    FORMAT_RIEGELI,
    FORMAT_SAVED_JSON,
    FORMAT_OP_STATS,
    FORMAT_OP_PROFILE,
    FORMAT_FRAMEWORK_STATS,
    FORMAT_KERNEL_STATS,
    FORMAT_INPUT_PIPELINE,
    FORMAT_OVERVIEW,
    FORMAT_POD,
    FORMAT_TF_DATA,
    FORMAT_MEMORY_PLAN,
    FORMAT_MEMORY_PROFILE,
};

/* FORMAT_NONE if the name says nothing, as that of any .json file may. */
enum format format_by_name(const char *path);
/* The same, but reads the start of a JSON file to tell a profile from any other. */
enum format format_in_directory(const char *path);

/* The file's name, less its directory and the suffixes that we know: its host's name, if it has one. */
const char *file_stem(const char *path, struct arena *arena);

#endif
