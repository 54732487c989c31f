/* ignored.h - an option is obeyed, or else standard error says that it is not. */
#ifndef IGNORED_H
#define IGNORED_H
#include "cli/options.h"
#include "model/choices.h"

/* For a report or an export of this name, which obeys these choices. The request is open. */
void warn_of_ignored(const struct options *options, struct request *request, const char *name, const char *noun,
                     unsigned obeys);

#endif
