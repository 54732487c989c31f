/* hlo_syntax.h - the pieces of HLO's text: values, strings, lists of numbers and shapes. These cut the text in place,
 * and take any bytes: what makes no sense yields nothing. */
#ifndef HLO_SYNTAX_H
#define HLO_SYNTAX_H
#include "model/shape.h"

/* Appends to a repeated field of a message, which grows in the arena. */
#define message_push(arena, message, field, ...)                                                                       \
    ((message)->field = room_for_one((arena), (message)->field, (message)->n_##field, sizeof *(message)->field),       \
     (message)->field[(message)->n_##field++] = (__VA_ARGS__))
void *room_for_one(struct arena *arena, void *items, size_t count, size_t size);

#define message_new(arena, name) blank_message((arena), &hlo__##name##__descriptor)
void *blank_message(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* Steps over the prefix if it is there. */
bool skip_prefix(char **at, const char *prefix);

/* The next line without its indent and its end, or NULL. */
char *cut_line(char **at);
/* The text up to the first such character outside all brackets and strings, or NULL if none is left. */
char *cut_value(char **at, char separator);
/* What lies between the outer brackets or quotes. */
char *inside(char *value);
/* A copy, without its quotes and escapes if it has them. */
char *unquoted(const char *value, struct arena *arena);

/* Finds the next integer, whatever stands before it. */
bool next_number(char **at, int64_t *number);
size_t all_numbers(char *text, int64_t **numbers, struct arena *arena);

/* NULL if it is no shape, or nests more deeply than the limit. */
Hlo__Shape *parse_shape(char **at, struct arena *arena);
#endif
