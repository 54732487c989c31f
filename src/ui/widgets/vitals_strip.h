/* vitals_strip.h - one line with step time, idle share and peak memory over a series of captures. */
#ifndef VITALS_STRIP_H
#define VITALS_STRIP_H
#include "analysis/steps/vitals.h"
#include "base/units.h"
#include "ui/term/draw.h"

/* The three that are shown of a capture, in order. */
enum { SHOWN_VITALS = 3 };
enum vital shown_vital(const struct vitals *vitals, size_t place);
const char *vital_label(enum vital vital);
struct formatted vital_text(const struct vitals *vitals, enum vital vital);

/* A cell for each of the latest captures, from zero up, and the figures of the current one. */
void vitals_strip_draw(struct pen pen, const struct vitals *captures, size_t count, size_t current);
#endif
