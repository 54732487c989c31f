/* source_file.h - the text of a file that a profile names, if it exists here. */
#ifndef SOURCE_FILE_H
#define SOURCE_FILE_H
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

struct source_places {
    const char *const *prefixes; /* "OLD=NEW"; the first that fits applies */
    size_t prefix_count;
    const char *built_in_name, *built_in_text; /* the demo's script; NULL for any other profile */
};

/* Starts zeroed. */
struct source_file {
    const char *name;    /* as the profile has it */
    const char *path;    /* here; NULL if it is built in */
    const char *problem; /* why there are no lines, or NULL */
    VEC(const char *) lines;
    struct arena arena;
};

/* Does nothing if it is open already. */
void source_file_open(struct source_file *file, const char *name, const struct source_places *places);
void source_file_close(struct source_file *file);

/* Runs $VISUAL or $EDITOR, else vi, with +LINE and the path. No shell reads the path. */
bool source_file_edit(const struct source_file *file, int64_t line, struct error *err);
#endif
