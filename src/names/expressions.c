#include "names/expressions.h"

#include <string.h>

#include "base/text.h"

const char *hlo_definition(const char *expression)
{
    const char *equals_sign = strstr(expression, " = ");

    return equals_sign ? equals_sign + strlen(" = ") : "";
}

size_t hlo_call_length(const char *expression)
{
    const char *end = strstr(expression, "), ");

    return end ? (size_t)(end - expression) : strlen(expression);
}
