/* usual_cause.h - the one call that a finding blames for a part of the steps. */
#ifndef USUAL_CAUSE_H
#define USUAL_CAUSE_H
#include "analysis/trace/request.h"

/* The cause with the most time in that part, over the request's hosts and step; NULL if it has less than least_ps. */
const char *usual_cause(struct request *request, enum step_part part, double least_ps);

#endif
