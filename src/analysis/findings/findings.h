/* findings.h - the few things that would recover the most time in a step. No moment is claimed by two of them. */
#ifndef FINDINGS_H
#define FINDINGS_H
#include "analysis/findings/finding.h"
#include "analysis/trace/request.h"

struct findings {
    struct finding *rows; /* the largest first, but unexplained time last */
    size_t count;
    const char *note;
};

struct findings findings_compute(struct request *request);

/* False for all but the waits if the devices were not traced, and for two parts that a saved result has as one. */
bool step_part_is_known(const struct run *run, const struct host *host, enum step_part part);

#endif
