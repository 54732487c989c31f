/* diagnostics.h - what the profiler complained of, what the loader repaired, and what the profile lacks. */
#ifndef DIAGNOSTICS_H
#define DIAGNOSTICS_H
#include "model/host.h"

struct diagnostic_row {
    const char *severity_name;
    struct diagnostic is;
    const char *advice; /* the likely cause, and how to capture again; or NULL */
};

struct diagnostic_rows {
    struct diagnostic_row *items; /* gravest first; what several hosts say stands once, with the counts added */
    size_t count;
};

/* Cheap: it reads no events. */
struct diagnostic_rows diagnostics_compute(const struct run *run, struct arena *arena);
#endif
