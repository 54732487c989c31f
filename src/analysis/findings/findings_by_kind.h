/* findings_by_kind.h - the findings as they are shown. The overview describes the main kind of step, so a finding that
 * is about other steps names them. A server's phases are judged apart, and never averaged together. */
#ifndef FINDINGS_BY_KIND_H
#define FINDINGS_BY_KIND_H
#include "analysis/findings/findings.h"

struct findings findings_by_kind(struct request *request);

#endif
