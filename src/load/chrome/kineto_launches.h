/* kineto_launches.h - puts each launch under the operator that made it. */
#ifndef KINETO_LAUNCHES_H
#define KINETO_LAUNCHES_H
#include "load/chrome/chrome.h"

/* How far up its parents a record's context is looked for. */
enum { DEEPEST_CONTEXT = 256 };

/* Makes the operator that a launch names its parent. */
void kineto_place_launches(struct trace *trace);
#endif
