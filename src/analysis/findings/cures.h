/* cures.h - what to try, in the words of the framework that the profile is of. */
#ifndef CURES_H
#define CURES_H
#include "names/calls.h"

enum cure {
    CURE_INPUT,
    CURE_COPY_AHEAD,
    CURE_PIN,
    CURE_COMPILE,
    CURE_CHECKPOINT,
    CURE_SYNC,
    CURE_DISPATCH,
    CURE_CPU_DISPATCH,
    CURE_LAUNCH,
    CURE_DONATE,
    CURE_TF32,
    CURE_FP16,
    CURE_LAYOUT,
    CURE_FUSE,
    CURES
};

/* A clause that starts with a verb. */
const char *cure_for(enum cure cure, enum caller framework);

#endif
