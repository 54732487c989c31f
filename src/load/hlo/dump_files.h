/* dump_files.h - the names of the files that --xla_dump_to writes: "module_0016.jit_step.cpu_after_optimizations.txt".
 */
#ifndef DUMP_FILES_H
#define DUMP_FILES_H
#include "base/arena.h"

/* From worst to best. */
enum dump_stage { DUMP_OF_A_PASS, DUMP_FIRST_TEXT, DUMP_FIRST_PROTO, DUMP_FINAL_TEXT, DUMP_FINAL_PROTO };

enum dump_stage dump_stage_of(const char *path);
/* The length of the start of the path that all files of its module share; 0 if it is not named as a dump. */
size_t dump_module_length(const char *path);

/* The files that hold the plan of a module's text, in their order, and then NULL. They may not exist. */
const char *dump_plan_part(const char *module_path, size_t which, struct arena *arena);
/* For one of those, or the report of memory usage, the module's text if it is there. Else the path itself. */
const char *dump_module_text(const char *path, struct arena *arena);
#endif
