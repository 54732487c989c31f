/* hlo_attributes.h - the "key=value" pairs of an instruction's text, but for those that name computations. */
#ifndef HLO_ATTRIBUTES_H
#define HLO_ATTRIBUTES_H
#include "load/hlo/hlo_syntax.h"

/* Keys that xpview has no use for are ignored. */
void set_attribute(Hlo__Instruction *instruction, const char *key, char *value, struct arena *arena);

/* Sets the message's integer, string or list of integers of that name, if it has one. */
void set_field(ProtobufCMessage *message, const char *name, char *value, struct arena *arena);

/* What stands in the parentheses of a constant. Only a scalar is kept. */
void set_literal(Hlo__Instruction *instruction, const char *text, struct arena *arena);
#endif
