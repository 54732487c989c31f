/* builder.h - text that grows. Starts zeroed. */
#ifndef BUILDER_H
#define BUILDER_H
#include <stdint.h>

#include "base/arena.h"

struct builder {
    VEC(char) text;
};

void builder_add(struct builder *builder, const char *text);
__attribute__((format(printf, 2, 3))) void builder_printf(struct builder *builder, const char *format, ...);

/* A space, then the word as a shell needs it quoted. */
void builder_add_word(struct builder *out, const char *word);

/* "1,2,3" */
void builder_join(struct builder *builder, const int64_t *numbers, size_t count);

/* Moves the text to the arena, and leaves the builder zeroed. */
const char *builder_finish(struct builder *builder, struct arena *arena);
#endif
