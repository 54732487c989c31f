/* short_names.h - what people are shown in place of a kernel's name, which may run to thousands of characters. */
#ifndef NAMES_SHORT_NAMES_H
#define NAMES_SHORT_NAMES_H
#include "base/arena.h"
#include "model/op.h"

enum { LONGEST_SHORT_NAME = 48 };

/* Both return the name itself if there is nothing to leave out. */

/* At most LONGEST_SHORT_NAME bytes, and different for kernels that do different things. */
const char *kernel_short_name(const char *name, struct arena *arena);
/* Of any op, event or group: only the part of it that is plainly a kernel's name is shortened. */
const char *op_short_name(const char *name, struct arena *arena);

/* "aten::mm in Linear_2" of "aten::mm [8,4]x[4,2] in Linear_2", for where there is no room for both. */
const char *op_name_without_shapes(const char *name, struct arena *arena);
bool op_names_differ_only_in_shapes(const char *name, const char *other);

/* "f/dot_general" of "f/dot_general[precision=None]:". Old versions of JAX add the parameters, and a framework op that
 * has no type still ends in the colon before it. */
const char *provenance_short_name(const char *provenance, struct arena *arena);

/* The words of a C++ name that say what it does, whether the tracer demangled it or not. They point into the name,
 * and any may be empty. */
struct symbol {
    struct slice spaces;   /* its namespaces, as the name spells them */
    struct slice function; /* empty if the name is not that of a C++ function */
    struct slice inner;    /* the functor or kernel that a generic function runs */
    struct slice detail;   /* what the functor, or else the function, applies in its turn */
};

struct symbol symbol_parse(const char *name);

#endif
