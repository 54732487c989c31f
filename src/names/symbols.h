/* symbols.h - the words of a C++ kernel's name that say what it does, whether the tracer demangled it or not. */
#ifndef NAMES_SYMBOLS_H
#define NAMES_SYMBOLS_H
#include "model/op.h"

/* The slices point into the name. Any may be empty. */
struct symbol {
    struct slice spaces;   /* its namespaces, as the name spells them */
    struct slice function; /* empty if the name is not that of a C++ function */
    struct slice inner;    /* the functor or kernel that a generic function runs */
    struct slice detail;   /* what the functor, or else the function, applies in its turn */
};

struct symbol symbol_parse(const char *name);

#endif
