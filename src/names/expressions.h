/* expressions.h - the parts of an HLO instruction's text. */
#ifndef NAMES_EXPRESSIONS_H
#define NAMES_EXPRESSIONS_H
#include <stddef.h>

/* What follows "%name = " in an instruction's text, starting with its shape; "" if the text is none. */
const char *hlo_definition(const char *expression);
/* The length of an instruction's text up to its attributes. */
size_t hlo_call_length(const char *expression);

#endif
