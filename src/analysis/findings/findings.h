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

/* The run has devices, but only its host's ops were recorded. */
bool devices_went_untraced(struct request *request);

#endif
