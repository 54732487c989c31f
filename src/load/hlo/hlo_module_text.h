/* hlo_module_text.h - HLO as XLA prints it, read into the messages of its proto. */
#ifndef HLO_MODULE_TEXT_H
#define HLO_MODULE_TEXT_H
#include "base/error.h"
#include "model/shape.h"

/* Starts at "HloModule", cuts the text in place, and leaves `at` where a plan follows, or at the end. The module keeps
 * no pointer into the text. NULL if it is cut off or damaged. */
Hlo__Module *parse_module(char **at, struct arena *arena, struct error *err);
#endif
