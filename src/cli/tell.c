#include "cli/tell.h"

#include <stdio.h>

#include "base/text.h"

void tell(const char *kind, const char *message)
{
    fprintf(stderr, "xpview: %s", kind);
    text_print(stderr, message);
    fputc('\n', stderr);
}
